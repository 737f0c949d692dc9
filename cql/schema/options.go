package schema

import "time"

// MaxTTL is the longest TTL, in seconds: twenty years.
const MaxTTL = 20 * 365 * 24 * 60 * 60

// Options are a table's options, under their CQL names when stored.
type Options struct {
	DefaultTTL   int32 `json:"default_time_to_live"` // seconds; 0 is none
	GraceSeconds int32 `json:"gc_grace_seconds"`

	// PurgeWithin is how soon dead data must leave the disk; 0 sets no deadline.
	PurgeWithin time.Duration `json:"purge_within,omitempty"`

	// ExpiryLog is how long the entries of the table's expiry log are kept; 0 logs nothing.
	ExpiryLog time.Duration `json:"expiry_log,omitempty"`

	// Compaction is as DESCRIBE shows it, and is empty in a virtual table.
	Compaction map[string]string `json:"compaction,omitempty"`

	// Of Compression, only "enabled" has an effect.
	Compression map[string]string `json:"compression"`

	// The rest are only echoed.
	Comment               string            `json:"comment,omitempty"`
	AdditionalWritePolicy string            `json:"additional_write_policy"`
	AllowAutoSnapshot     bool              `json:"allow_auto_snapshot"`
	BloomFilterFPChance   float64           `json:"bloom_filter_fp_chance"`
	Caching               map[string]string `json:"caching"`
	CDC                   bool              `json:"cdc,omitempty"`
	CRCCheckChance        float64           `json:"crc_check_chance"`
	Extensions            map[string][]byte `json:"extensions,omitempty"`
	IncrementalBackups    bool              `json:"incremental_backups"`
	MaxIndexInterval      int32             `json:"max_index_interval"`
	Memtable              string            `json:"memtable"`
	MemtableFlushPeriod   int32             `json:"memtable_flush_period_in_ms,omitempty"`
	MinIndexInterval      int32             `json:"min_index_interval"`
	ReadRepair            string            `json:"read_repair"`
	SpeculativeRetry      string            `json:"speculative_retry"`
}

// DefaultOptions returns the options of a table that sets none.
func DefaultOptions() Options {
	return Options{
		GraceSeconds: 864000,
		Compression: map[string]string{
			"chunk_length_in_kb": "16", "class": "org.apache.cassandra.io.compress.LZ4Compressor",
		},
		AdditionalWritePolicy: "99p",
		AllowAutoSnapshot:     true,
		BloomFilterFPChance:   0.01,
		Caching:               map[string]string{"keys": "ALL", "rows_per_partition": "NONE"},
		CRCCheckChance:        1,
		IncrementalBackups:    true,
		MaxIndexInterval:      2048,
		Memtable:              "default",
		MinIndexInterval:      128,
		ReadRepair:            "BLOCKING",
		SpeculativeRetry:      "99p",
	}
}

// Compressed reports whether the table's files are compressed.
func (o *Options) Compressed() bool { return o.Compression["enabled"] != "false" }

// Option is a table option under its CQL name.
type Option struct {
	Name string

	// Field points into an [Options], at a string, bool, int32, float64,
	// time.Duration, map[string]string or map[string][]byte.
	Field any
}

// Own returns the options that Cassandra lacks. DESCRIBE shows only those that
// are set, so that other tables can be created on Cassandra as described.
func (o *Options) Own() []Option {
	return []Option{{"expiry_log", &o.ExpiryLog}, {"purge_within", &o.PurgeWithin}}
}

// Standard returns Cassandra's options, in the order of DESCRIBE.
func (o *Options) Standard() []Option {
	return []Option{
		{"additional_write_policy", &o.AdditionalWritePolicy},
		{"allow_auto_snapshot", &o.AllowAutoSnapshot},
		{"bloom_filter_fp_chance", &o.BloomFilterFPChance},
		{"caching", &o.Caching},
		{"cdc", &o.CDC},
		{"comment", &o.Comment},
		{"compaction", &o.Compaction},
		{"compression", &o.Compression},
		{"memtable", &o.Memtable},
		{"crc_check_chance", &o.CRCCheckChance},
		{"default_time_to_live", &o.DefaultTTL},
		{"extensions", &o.Extensions},
		{"gc_grace_seconds", &o.GraceSeconds},
		{"incremental_backups", &o.IncrementalBackups},
		{"max_index_interval", &o.MaxIndexInterval},
		{"memtable_flush_period_in_ms", &o.MemtableFlushPeriod},
		{"min_index_interval", &o.MinIndexInterval},
		{"read_repair", &o.ReadRepair},
		{"speculative_retry", &o.SpeculativeRetry},
	}
}
