description: Profiles with no TTL that are saved over and over, with nulls and whole collections.

schema: |
  CREATE TABLE profiles (id bigint PRIMARY KEY, name text, phone text, about text, tags set<text>);

operations:
  # Each null is a tombstone, and so is each assignment to the whole set.
  - rate: 5/s
    cql: INSERT INTO profiles (id, name, phone, about, tags) VALUES (?, ?, ?, ?, ?)
    values:
      id: &id {zipf: 2_000_000, skew: 0.6}
      name: {bytes: 16}
      phone: {bytes: 12, nulls: 50%}
      about: {bytes: [40, 200], nulls: 30%}
      tags: {bytes: 8, elements: 3}

  - rate: 2/s
    cql: UPDATE profiles SET tags = ? WHERE id = ?
    values:
      id: *id
      tags: {bytes: 8, elements: 3}

  - rate: 4/s
    cql: SELECT * FROM profiles WHERE id = ?
    values:
      id: *id
