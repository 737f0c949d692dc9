package schema

import "github.com/mayfly-db/mayfly/cell"

// The tables of [AdminKeyspace] that have the expiry log, and say how far it is.
const (
	ExpiryLogTable       = "expiry_log"
	ExpiryLogStatusTable = "expiry_log_status"
)

// ExpiryLog is the state of a table that has the expiry_log option.
type ExpiryLog struct {
	// StorageID is the engine's id for the table's schedule of deadlines.
	StorageID uint32 `json:"storage_id"`

	// Since is when the option was turned on, until the rows that were there then
	// are all in the schedule.
	Since cell.Instant `json:"since,omitempty"`

	// LaterRule is the first rule that was created while Since was set.
	LaterRule cell.RuleID `json:"later_rule,omitempty"`
}
