package cassandra

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/types"
	"github.com/mayfly-db/mayfly/internal/client"
)

const (
	dialTimeout = 5 * time.Second

	agreementTimeout = 10 * time.Second
	agreementPoll    = 50 * time.Millisecond
)

// DefaultPort is the native protocol's.
const DefaultPort = "9042"

// SplitAddresses splits a list of hosts at its commas, and gives this port to
// those that have none.
func SplitAddresses(hosts, port string) (addresses []string) {
	for address := range strings.SplitSeq(hosts, ",") {
		address = strings.TrimSpace(address)
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(strings.Trim(address, "[]"), port)
		}
		addresses = append(addresses, address)
	}
	return addresses
}

// nodes is the addresses of a cluster. One of them coordinates every request,
// for as long as it answers.
type nodes struct {
	tls *tls.Config

	mu        sync.Mutex
	addresses []string // the coordinator's first
}

func (n *nodes) dial(ctx context.Context) (net.Conn, error) {
	n.mu.Lock()
	addresses := slices.Clone(n.addresses)
	n.mu.Unlock()
	var failures error
	for i, address := range addresses {
		conn, err := n.dialNode(ctx, address)
		if err == nil {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.addresses = slices.Concat(addresses[i:], addresses[:i])
			return conn, nil
		}
		failures = errors.Join(failures, err)
	}
	return nil, failures
}

func (n *nodes) dialNode(ctx context.Context, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	return client.Dialer("tcp", address, n.tls)(ctx)
}

// learn adds the nodes of the coordinator's data center. In another, the LOCAL
// consistency levels would mean other replicas.
func (n *nodes) learn(local node, peers []node) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, peer := range peers {
		if peer.dataCenter == local.dataCenter && peer.address != "" && !slices.Contains(n.addresses, peer.address) {
			n.addresses = append(n.addresses, peer.address)
		}
	}
}

// node is what the system tables say of a member of the cluster.
type node struct{ address, dataCenter, schemaVersion string }

const (
	selectLocal = "SELECT rpc_address, rpc_port, data_center, schema_version FROM system.local"
	selectPeers = "SELECT native_address, native_port, data_center, schema_version FROM system.peers_v2"
)

func readNodes(ctx context.Context, s session.Session, query string) (found []node, err error) {
	err = EachRow(ctx, s, query, nil, func(row [][]byte) error {
		n := node{dataCenter: string(row[2]), schemaVersion: string(row[3])}
		if ip, known := netip.AddrFromSlice(row[0]); known {
			n.address = netip.AddrPortFrom(ip, uint16(types.Int64(row[1]))).String()
		}
		found = append(found, n)
		return nil
	})
	return found, err
}

func (s *Session) readLocal(ctx context.Context) (node, error) {
	found, err := readNodes(ctx, s, selectLocal)
	if err != nil || len(found) == 0 {
		return node{}, err
	}
	return found[0], nil
}

// survey reads the cluster's members, and remembers them for when the
// coordinator fails.
func (s *Session) survey(ctx context.Context) (local node, peers []node, err error) {
	if local, err = s.readLocal(ctx); err == nil {
		peers, err = readNodes(ctx, s, selectPeers)
		s.nodes.learn(local, peers)
	}
	return local, peers, err
}

// Size returns the number of nodes in the cluster, up or down.
func (s *Session) Size(ctx context.Context) (int, error) {
	_, peers, err := s.survey(ctx)
	return 1 + len(peers), err
}

// awaitAgreement waits until the nodes that are up have one schema, since a
// replica fails any request for a table that it has not heard of.
func (s *Session) awaitAgreement(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, agreementTimeout)
	defer cancel()
	for ctx.Err() == nil {
		local, peers, err := s.survey(ctx)
		behind := func(peer node) bool { return peer.schemaVersion != local.schemaVersion && s.nodes.isUp(ctx, peer) }
		if err == nil && !slices.ContainsFunc(peers, behind) {
			return true
		}
		time.Sleep(agreementPoll)
	}
	return false
}

func (n *nodes) isUp(ctx context.Context, peer node) bool {
	conn, err := n.dialNode(ctx, peer.address)
	return err == nil && conn.Close() == nil
}
