description: Offers that all end at the same instant each week, scattered among rows that stay.

schema: |
  CREATE TABLE offers (id uuid PRIMARY KEY, terms text);

operations:
  # Five days of offers, which end as the week does.
  - rate: 20/s
    every: 7d
    for: 5d
    cql: INSERT INTO offers (id, terms) VALUES (?, ?) USING EXPIRY :ends
    values:
      id: {next: offer}
      terms: &terms {bytes: [60, 140]}
      ends: {ahead: 7d, round: 7d}

  - rate: 2/s
    cql: INSERT INTO offers (id, terms) VALUES (?, ?)
    values:
      id: {next: offer}
      terms: *terms

  - rate: 5/s
    cql: SELECT * FROM offers WHERE id = ?
    values:
      id: {recent: offer, within: 14d}
