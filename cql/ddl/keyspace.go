package ddl

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
	"github.com/mayfly-db/mayfly/cql/session"
	"github.com/mayfly-db/mayfly/cql/system"
)

const (
	longestKeyspaceName = 48
	replicationPackage  = "org.apache.cassandra.locator."
	replicationFactor   = "replication_factor"
)

// wordPattern matches the names that keyspaces and tables may have.
var wordPattern = regexp.MustCompile(`^\w+$`)

func (c *change) createKeyspace(s *cql.CreateKeyspace) error {
	if !wordPattern.MatchString(s.Keyspace) {
		return cqlerr.Invalid.Errorf(
			`Keyspace name must not be empty and must contain alphanumeric or underscore characters only (got "%s")`, s.Keyspace)
	}
	if len(s.Keyspace) > longestKeyspaceName {
		return cqlerr.Invalid.Errorf(`Keyspace name must not be more than %d characters long (got %d characters for "%s")`,
			longestKeyspaceName, len(s.Keyspace), s.Keyspace)
	}
	existing := c.catalog.FindKeyspace(s.Keyspace)
	if existing != nil && existing.Kind != schema.UserKeyspace {
		return cqlerr.Invalid.Errorf("System keyspace '%s' is not user-modifiable", s.Keyspace)
	}
	keyspace := &schema.Keyspace{Name: s.Keyspace, DurableWrites: true}
	if err := setKeyspaceOptions(keyspace, s.Options); err != nil {
		return err
	}
	if keyspace.Replication == nil {
		return cqlerr.Invalid.Errorf("Missing mandatory option 'replication': " +
			"add WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	}
	if existing != nil {
		return unless(s.IfNotExists, &cqlerr.Error{
			Code: cqlerr.AlreadyExists, Keyspace: s.Keyspace,
			Message: fmt.Sprintf(`Cannot add existing keyspace "%s"`, s.Keyspace),
		})
	}
	c.warnOfReplicas(keyspace)
	c.put(keyspace, created, keyspaceTarget, "")
	return nil
}

func (c *change) alterKeyspace(s *cql.AlterKeyspace) error {
	old, exists, err := c.keyspaceOf(cql.Name{Keyspace: s.Keyspace})
	if err != nil {
		return err
	}
	keyspace := *old
	if err := setKeyspaceOptions(&keyspace, s.Options); err != nil {
		return err
	}
	if !exists {
		return unless(s.IfExists, c.noSuchKeyspace(s.Keyspace))
	}
	if keyspace.DurableWrites != old.DurableWrites || !maps.Equal(keyspace.Replication, old.Replication) {
		c.warnOfReplicas(&keyspace)
		c.put(&keyspace, updated, keyspaceTarget, "")
	}
	return nil
}

func (c *change) dropKeyspace(s *cql.DropKeyspace) error {
	_, exists, err := c.keyspaceOf(cql.Name{Keyspace: s.Keyspace})
	if err != nil {
		return err
	}
	if !exists {
		return unless(s.IfExists, c.noSuchKeyspace(s.Keyspace))
	}
	c.catalog = c.catalog.Without(s.Keyspace)
	c.outcome.Change = &session.SchemaChange{Change: dropped, Target: keyspaceTarget, Keyspace: s.Keyspace}
	return nil
}

func setKeyspaceOptions(keyspace *schema.Keyspace, options []cql.Option) error {
	known := []schema.Option{
		{Name: "durable_writes", Field: &keyspace.DurableWrites},
		{Name: "replication", Field: &keyspace.Replication},
	}
	for _, option := range options {
		if err := setOption(known, option); err != nil {
			return err
		}
		if option.Name == "replication" {
			if err := completeReplication(keyspace.Name, keyspace.Replication); err != nil {
				return err
			}
		}
	}
	return nil
}

// strategies are the replication classes that need no package: Cassandra's, and
// those of its hosted and commercial relatives.
var strategies = []string{"EverywhereStrategy", "NetworkTopologyStrategy", "SimpleStrategy", "SingleRegionStrategy"}

// completeReplication fills in what Cassandra would. Any data center, factor
// and third-party class will do, so that a cluster's schema loads as it is.
func completeReplication(keyspace string, replication map[string]string) error {
	if replication["class"] == "" {
		return cqlerr.Config.Errorf("Missing replication strategy class")
	}
	replication["class"] = qualify(replicationPackage, replication["class"])
	factor, hasFactor := replication[replicationFactor]
	if !hasFactor {
		factor = "1"
	}
	switch class := strings.TrimPrefix(replication["class"], replicationPackage); {
	case class == "LocalStrategy":
		return cqlerr.Invalid.Errorf("Unable to use given strategy class: LocalStrategy is reserved for internal use.")
	case class == "SimpleStrategy":
		if unknown := unknownKeys(replication, "class", replicationFactor); unknown != nil {
			return cqlerr.Config.Errorf("Unrecognized strategy option {%s} passed to SimpleStrategy for keyspace %s", unknown[0], keyspace)
		}
		replication[replicationFactor] = factor
		return checkFactors(replication)
	case class == "NetworkTopologyStrategy":
		if _, named := replication[system.DataCenter]; !named && (hasFactor || len(replication) == 1) {
			replication[system.DataCenter] = factor
		}
		delete(replication, replicationFactor)
		return checkFactors(replication)
	case !strings.Contains(class, ".") && !slices.Contains(strategies, class):
		return cqlerr.Config.Errorf("Unable to find replication strategy class '%s'%s", replication["class"], cqlerr.Suggest(class, strategies))
	}
	return nil
}

// checkFactors accepts a count of replicas, or two as in 3/1.
func checkFactors(replication map[string]string) error {
	for _, name := range unknownKeys(replication, "class") {
		for _, count := range strings.SplitN(replication[name], "/", 2) {
			if n, err := strconv.ParseInt(count, 10, 32); err != nil {
				return cqlerr.Config.Errorf(`For input string: "%s": a replication factor is an integer`, count)
			} else if n < 0 {
				return cqlerr.Config.Errorf("Replication factor must be non-negative, found %d", n)
			}
		}
	}
	return nil
}

// qualify returns the full name of a Java class, which may leave out the
// package that Cassandra's own are in.
func qualify(javaPackage, class string) string {
	if strings.Contains(class, ".") {
		return class
	}
	return javaPackage + class
}

func (c *change) warnOfReplicas(keyspace *schema.Keyspace) {
	for _, name := range slices.Sorted(maps.Keys(keyspace.Replication)) {
		if factor, err := strconv.Atoi(keyspace.Replication[name]); err == nil && factor > 1 {
			c.warn(fmt.Sprintf("Your replication factor %d for keyspace %s is higher than the number of nodes 1: "+
				"Mayfly keeps one copy", factor, keyspace.Name))
			return
		}
	}
}
