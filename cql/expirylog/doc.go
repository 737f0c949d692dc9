// Package expirylog records each expiry of a table that has the expiry_log
// option, exactly once.
//
// Stored cells cannot do that: an overwrite, a merge or a dropped file takes an
// expired cell away unseen. So such a table has a hidden one, its schedule, that
// says what will expire when. Four things touch it:
//
//   - Each write keeps it, atomically, and changes only what is still in the
//     future (follow.go).
//   - The [Logger] moves what is due to the log, in one write with the sequence
//     number (drain.go).
//   - When the option is turned on, a background pass schedules the rows that
//     exist (adopt.go).
//   - The write that marks a row for a new rule settles what has expired in it
//     since the rule was made, which the Logger leaves alone (marking.go).
//
// The Logger works up to an instant at which it has waited for the writes in
// progress. All later writes have a later time, so they and it never contend for
// an item. docs/format/expirylog.md describes what is stored.
package expirylog
