package cassandra

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
)

// member is a node's place in the ring.
type member struct {
	address, dataCenter, rack string

	// distance is from the token in question to the node's next one, going up and around.
	distance uint64
}

// Replicas returns the addresses of the nodes that hold a token of a keyspace,
// in the order of the ring, from a session of any kind.
func Replicas(ctx context.Context, s session.Session, keyspace string, token int64) ([]string, error) {
	replication, err := readReplication(ctx, s, keyspace)
	if err != nil {
		return nil, err
	}
	var ring []member
	for _, query := range []string{
		"SELECT rpc_address, data_center, rack, tokens FROM system.local",
		"SELECT native_address, data_center, rack, tokens FROM system.peers_v2",
	} {
		err := EachRow(ctx, s, query, nil, func(row [][]byte) error {
			distances, err := distancesFrom(token, row[3])
			if len(distances) > 0 { // a node that is joining has no tokens
				ring = append(ring, member{types.Inet.Text(row[0]), string(row[1]), string(row[2]), slices.Min(distances)})
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(ring, func(a, b member) int { return cmp.Compare(a.distance, b.distance) })
	return place(ring, replication)
}

func readReplication(ctx context.Context, s session.Session, keyspace string) (map[string]string, error) {
	replication := map[string]string{}
	err := EachRow(ctx, s, "SELECT replication FROM system_schema.keyspaces WHERE keyspace_name = ?", []string{keyspace}, func(row [][]byte) error {
		parts, err := types.MapOf(types.Text, types.Text).Unpack(row[0])
		for pair := range slices.Chunk(parts, 2) {
			replication[string(pair[0])] = string(pair[1])
		}
		return err
	})
	if err == nil && len(replication) == 0 {
		err = invalid("Keyspace '%s' does not exist", keyspace)
	}
	return replication, err
}

func distancesFrom(token int64, tokens []byte) (distances []uint64, err error) {
	if tokens == nil {
		return nil, nil
	}
	texts, err := types.SetOf(types.Text).Unpack(tokens)
	for _, text := range texts {
		own, err := strconv.ParseInt(string(text), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("the cluster's partitioner is not Murmur3: %w", err)
		}
		distances = append(distances, uint64(own-token))
	}
	return distances, err
}

// place chooses replicas among nodes that are in the order of the ring.
func place(ring []member, replication map[string]string) (addresses []string, err error) {
	factor := func(name string) int {
		full, _, _ := strings.Cut(replication[name], "/") // transient replicas are among them
		n, _ := strconv.Atoi(full)
		return n
	}
	class := replication["class"]
	class = class[strings.LastIndexByte(class, '.')+1:]
	for i, m := range ring {
		var holds bool
		switch {
		case len(ring) == 1:
			holds = true
		case class == "SimpleStrategy":
			holds = i < factor("replication_factor")
		case class == "NetworkTopologyStrategy":
			holds = slices.Contains(placeInDataCenter(ring, m.dataCenter, factor(m.dataCenter)), m)
		default:
			return nil, fmt.Errorf("where %s puts replicas is not known", class)
		}
		if holds {
			addresses = append(addresses, m.address)
		}
	}
	return addresses, nil
}

// placeInDataCenter takes a second node of a rack only as often as there are more
// replicas than racks.
func placeInDataCenter(ring []member, dataCenter string, factor int) (chosen []member) {
	ring = slices.DeleteFunc(slices.Clone(ring), func(m member) bool { return m.dataCenter != dataCenter })
	used := map[string]bool{}
	for _, m := range ring {
		used[m.rack] = false
	}
	repeats := factor - len(used)
	for _, m := range ring {
		if used[m.rack] {
			if repeats--; repeats < 0 {
				continue
			}
		}
		used[m.rack], chosen = true, append(chosen, m)
	}
	return chosen[:min(factor, len(chosen))]
}
