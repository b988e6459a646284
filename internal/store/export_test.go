package store

// Waiting is how many changes have not been answered yet.
func (s *Store) Waiting() int { return len(s.head()) }
