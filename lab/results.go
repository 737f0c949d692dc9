package lab

// Results is what an [Experiment] counted. Sizes and counts are those of the
// scaled-down runs, over all the workload's tables and their indexes. Rows are
// measured before compression; only DiskBytes are the sizes of files.
type Results struct {
	Workload    string  `json:"workload"`
	Description string  `json:"description"`
	Days        float64 `json:"days"`
	Scale       int     `json:"scale"`
	Seed        uint64  `json:"seed"`
	Runs        []*Run  `json:"runs"`

	source string // of the workload
}

// Run is one strategy under one combination of options.
type Run struct {
	Name     string            `json:"name"`
	Strategy string            `json:"strategy"`
	Options  map[string]string `json:"options"`

	Statements int64 `json:"statements"`
	Totals

	// Values has how long the values of expired cells stayed on disk, and
	// Tombstones how long the rest did, for those that outlasted their grace.
	Values     Delay `json:"expiry_to_value_gone"`
	Tombstones Delay `json:"expiry_to_tombstone_gone"`

	// MostFiles is the greatest number of SSTables after any step of the clock.
	MostFiles int `json:"most_files"`

	Samples []Sample `json:"samples"`
	Files   []*File  `json:"files"`

	variant string // Options, as they end Name
}

// Totals counts the work done since the start of a run.
type Totals struct {
	// WrittenBytes is the rows that statements wrote, once they are flushed.
	// The others are the rows that went into SSTables.
	WrittenBytes   int64 `json:"written_bytes"`
	FlushedBytes   int64 `json:"flushed_bytes"`
	CompactedBytes int64 `json:"compacted_bytes"`

	// Reads counts those that a write needs too. They looked into SourcesRead
	// memtables and SSTables, and stepped over TombstonesMet tombstones and rows
	// that another source hides.
	Reads         int64 `json:"reads"`
	SourcesRead   int64 `json:"sources_read"`
	TombstonesMet int64 `json:"tombstones_met"`
}

// Delay describes the time from the expiry of cells until something is gone. A
// cell that is still waiting when the run ends counts with its wait so far.
type Delay struct {
	Cells       int64   `json:"cells"`
	Waiting     int64   `json:"still_waiting"`
	MeanSeconds float64 `json:"mean_seconds"`
	MaxSeconds  float64 `json:"max_seconds"`
}

// Sample is the tables at one moment, counted exactly.
type Sample struct {
	Day float64 `json:"day"`

	// StoredBytes is all the rows in SSTables and memtables, and LiveBytes what
	// they would come to with nothing dead or overwritten.
	StoredBytes int64 `json:"stored_bytes"`
	LiveBytes   int64 `json:"live_bytes"`
	DiskBytes   int64 `json:"disk_bytes"`
	Files       int64 `json:"files"`

	LiveCells  int64 `json:"live_cells"`
	Tombstones int64 `json:"tombstones"`
	Droppable  int64 `json:"droppable_tombstones"`

	Totals

	// Answers is a hash of every result so far, and of all that was live at each sample.
	Answers string `json:"answers"`
}

// Fate is what became of a [File].
type Fate string

// The fates of a file.
const (
	Kept    Fate = "kept"    // it was there when the run ended
	Merged  Fate = "merged"  // a compaction rewrote it, alone or with others
	Dropped Fate = "dropped" // it went, and nothing was written in its place
)

// File is the life of an SSTable.
type File struct {
	Table     string `json:"table"`
	Number    uint64 `json:"number"`
	Bytes     int64  `json:"bytes"`
	DiskBytes int64  `json:"disk_bytes"`

	// Origin is "flush", or the reason for the compaction that wrote the file.
	Origin string  `json:"origin"`
	Born   float64 `json:"born_day"`
	Ended  float64 `json:"ended_day"`
	Fate   Fate    `json:"fate"`

	// Decay starts at its birth, and has an entry for each change.
	Decay []Decay `json:"decay"`
}

// Decay is how dead a file is, from a day on: the share of its bytes that are
// expired, deleted or overwritten, to a tenth, by the statistics that strategies see.
type Decay struct {
	Day  float64 `json:"day"`
	Dead float64 `json:"dead"`
}
