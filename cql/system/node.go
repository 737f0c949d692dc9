package system

import (
	"context"
	"net"
	"net/netip"

	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/types"
)

// A store presents itself as a cluster of one node.
const (
	ClusterName = "Mayfly"
	DataCenter  = "datacenter1"
	Rack        = "rack1"

	// Token is the node's only token, so it owns the whole ring.
	Token = "0"

	// ReleaseVersion is the Cassandra whose behavior clients should expect.
	ReleaseVersion = "5.0.0"
	CQLVersion     = "3.4.7"
)

type endpointKey struct{}

// WithEndpoint returns a context whose requests came to this address. Drivers
// dial the address in system.local, so a server gives each connection's own.
func WithEndpoint(ctx context.Context, endpoint netip.AddrPort) context.Context {
	return context.WithValue(ctx, endpointKey{}, endpoint)
}

// Endpoint returns the address given to [WithEndpoint], or 127.0.0.1:9042.
func Endpoint(ctx context.Context) netip.AddrPort {
	if endpoint, ok := ctx.Value(endpointKey{}).(netip.AddrPort); ok {
		return endpoint
	}
	return netip.MustParseAddrPort("127.0.0.1:9042")
}

func nodeKeyspace() *schema.Keyspace {
	return newKeyspace("system", schema.SystemKeyspace,
		table{
			name: "local", comment: "This node", partition: "key", source: schema.Listed(listLocal),
			columns: columns{
				types.Text: "key bootstrapped cluster_name cql_version data_center native_protocol_version " +
					"partitioner rack release_version",
				types.Inet:                          "broadcast_address listen_address rpc_address",
				types.Int:                           "broadcast_port gossip_generation listen_port rpc_port",
				types.UUID:                          "host_id schema_version",
				textSet:                             "tokens",
				types.MapOf(types.UUID, types.Blob): "truncated_at",
			},
		},
		table{
			name: "peers", comment: "Other nodes, of which there are none", partition: "peer",
			columns: columns{
				types.Text: "data_center rack release_version",
				types.Inet: "peer preferred_ip rpc_address",
				types.UUID: "host_id schema_version",
				textSet:    "tokens",
			},
		},
		table{
			name: "peers_v2", comment: "Other nodes, of which there are none", partition: "peer", clustering: "peer_port",
			columns: columns{
				types.Text: "data_center rack release_version",
				types.Inet: "peer native_address preferred_ip",
				types.Int:  "peer_port native_port preferred_port",
				types.UUID: "host_id schema_version",
				textSet:    "tokens",
			},
		},
		// Bulk readers split their scans by this table, and take no rows to mean
		// no estimate yet, as on a new node.
		table{
			name: "size_estimates", comment: "Sizes of token ranges, of which none is estimated",
			partition: "keyspace_name", clustering: "table_name range_start range_end",
			columns: columns{
				types.Text:   "keyspace_name table_name range_start range_end",
				types.BigInt: "mean_partition_size partitions_count",
			},
		},
	)
}

func listLocal(ctx context.Context, scan schema.Scan) ([]schema.Record, error) {
	endpoint := Endpoint(ctx)
	address, port := net.IP(endpoint.Addr().Unmap().AsSlice()), int32(endpoint.Port())
	return []schema.Record{{
		"key":                     "local",
		"bootstrapped":            "COMPLETED",
		"broadcast_address":       address,
		"broadcast_port":          port,
		"cluster_name":            ClusterName,
		"cql_version":             CQLVersion,
		"data_center":             DataCenter,
		"gossip_generation":       int32(0),
		"host_id":                 scan.Catalog.HostID(),
		"listen_address":          address,
		"listen_port":             port,
		"native_protocol_version": "5",
		"partitioner":             "org.apache.cassandra.dht.Murmur3Partitioner",
		"rack":                    Rack,
		"release_version":         ReleaseVersion,
		"rpc_address":             address,
		"rpc_port":                port,
		"schema_version":          scan.Catalog.Version(),
		"tokens":                  []string{Token},
	}}, nil
}
