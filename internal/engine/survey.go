package engine

// Survey lists a long read of the whole table as in progress, until finish is
// called. Advance tells how many of the total bytes are done. Of several
// surveys of one table, the latest is listed.
func (t *Table) Survey(reason string, total int64) (advance func(done int64), finish func()) {
	a := &activity{Activity: Activity{Table: t.id, ID: t.store.lastActivity.Add(1), Reason: reason, Started: t.store.Now(), Total: total}}
	t.survey.Store(a)
	return a.done.Store, func() { t.survey.CompareAndSwap(a, nil) }
}

// Surveys returns the surveys in progress.
func (s *Store) Surveys() []Activity {
	return s.inProgress(func(t *Table) *activity { return t.survey.Load() })
}

func (s *Store) inProgress(of func(*Table) *activity) (activities []Activity) {
	for _, t := range s.allTables() {
		if a := of(t); a != nil {
			described := a.Activity
			described.Done = min(a.done.Load(), a.Total) // a file may be read twice
			activities = append(activities, described)
		}
	}
	return activities
}
