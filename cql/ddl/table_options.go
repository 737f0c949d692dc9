package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mayfly-db/mayfly/compaction"
	"github.com/mayfly-db/mayfly/cql"
	"github.com/mayfly-db/mayfly/cql/cqlerr"
	"github.com/mayfly-db/mayfly/cql/schema"
)

// retiredOptions are those of earlier versions of Cassandra, which published
// schemas still carry.
var retiredOptions = []string{
	"dclocal_read_repair_chance", "index_interval", "populate_io_cache_on_flush", "read_repair_chance", "replicate_on_write",
}

// leastFalsePositiveChance is the best that Cassandra's bloom filters can do.
const leastFalsePositiveChance = 6.71e-5

func (c *change) newTableOptions(given []cql.Option) (schema.Options, error) {
	options := schema.DefaultOptions()
	options.Compaction = compaction.Describe(nil)
	err := c.setTableOptions(&options, given)
	if strings.HasSuffix(options.Compaction["class"], "LeveledCompactionStrategy") &&
		!slices.ContainsFunc(given, func(o cql.Option) bool { return o.Name == "bloom_filter_fp_chance" }) {
		options.BloomFilterFPChance = 0.1
	}
	return options, err
}

func (c *change) setTableOptions(options *schema.Options, given []cql.Option) error {
	known := append(options.Standard(), options.Own()...)
	for _, option := range given {
		if slices.Contains(retiredOptions, option.Name) {
			c.warn(fmt.Sprintf("Ignoring obsolete property %s", option.Name))
			continue
		}
		if err := setOption(known, option); err != nil {
			return err
		}
		if err := c.settleOption(options, option.Name); err != nil {
			return err
		}
	}
	return checkRanges(options)
}

// settleOption checks an option that was just set, and spells it as DESCRIBE
// does.
func (c *change) settleOption(o *schema.Options, name string) (err error) {
	switch name {
	case "additional_write_policy":
		o.AdditionalWritePolicy, err = retryPolicy(name, o.AdditionalWritePolicy)
	case "speculative_retry":
		o.SpeculativeRetry, err = retryPolicy(name, o.SpeculativeRetry)
	case "caching":
		o.Caching, err = caching(o.Caching)
	case "compaction":
		o.Compaction, err = compactionOptions(o.Compaction)
	case "compression":
		o.Compression, err = compression(o.Compression)
	case "cdc":
		if o.CDC {
			c.warn("cdc = true is stored, but Mayfly writes no change-data-capture log, like a node whose cdc_enabled is false")
		}
	case "memtable":
		if !slices.Contains([]string{"default", "skiplist", "trie"}, o.Memtable) {
			err = cqlerr.Config.Errorf(`Memtable configuration "%s" not found.`, o.Memtable)
		}
	case "read_repair":
		if o.ReadRepair = strings.ToUpper(o.ReadRepair); o.ReadRepair != "BLOCKING" && o.ReadRepair != "NONE" {
			err = cqlerr.Config.Errorf("Invalid value %s for option 'read_repair': only 'BLOCKING' and 'NONE' are allowed", o.ReadRepair)
		}
	}
	return err
}

func compactionOptions(given map[string]string) (map[string]string, error) {
	if _, ok := given["class"]; !ok {
		return nil, cqlerr.Config.Errorf("Missing sub-option 'class' for the 'compaction' option")
	}
	if _, err := compaction.New(given); err != nil {
		return nil, cqlerr.Config.Errorf("%v", err)
	}
	return compaction.Describe(given), nil
}

// checkRanges states what must hold, so that NaN fails too.
func checkRanges(o *schema.Options) error {
	const notNegative = "greater than or equal to 0"
	for _, rule := range []struct {
		name  string
		value any
		holds bool
		must  string
	}{
		{
			"bloom_filter_fp_chance", formatDouble(o.BloomFilterFPChance),
			o.BloomFilterFPChance > leastFalsePositiveChance && o.BloomFilterFPChance <= 1,
			"larger than 6.71E-5 and less than or equal to 1.0",
		},
		{
			"crc_check_chance", formatDouble(o.CRCCheckChance), o.CRCCheckChance >= 0 && o.CRCCheckChance <= 1,
			"larger than or equal to 0 and smaller than or equal to 1.0",
		},
		{"default_time_to_live", o.DefaultTTL, o.DefaultTTL >= 0, notNegative},
		{"default_time_to_live", o.DefaultTTL, o.DefaultTTL <= schema.MaxTTL, fmt.Sprintf("less than or equal to %d", schema.MaxTTL)},
		{"gc_grace_seconds", o.GraceSeconds, o.GraceSeconds >= 0, notNegative},
		{"min_index_interval", o.MinIndexInterval, o.MinIndexInterval >= 1, "greater than or equal to 1"},
		{
			"max_index_interval", o.MaxIndexInterval, o.MaxIndexInterval >= o.MinIndexInterval,
			fmt.Sprintf("greater than or equal to min_index_interval (%d)", o.MinIndexInterval),
		},
		{"memtable_flush_period_in_ms", o.MemtableFlushPeriod, o.MemtableFlushPeriod >= 0, notNegative},
	} {
		if !rule.holds {
			return cqlerr.Config.Errorf("%s must be %s (got %v)", rule.name, rule.must, rule.value)
		}
	}
	return nil
}
