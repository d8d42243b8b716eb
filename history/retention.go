package history

import (
	"context"
	"database/sql"
	"time"

	"lurker/internal/sqlite"
)

// Retention says how long the lines of a network or of one buffer are kept. A buffer's own rule
// overrides its network's, and without either everything is kept.
type Retention struct {
	NetworkID int64
	BufferID  int64 // 0 for the whole network
	Days      int   // 0 for ever
}

// Retentions returns all rules, by network and with a network's own first.
func (s *Store) Retentions() ([]Retention, error) {
	return sqlite.All(s.db.Reader, func(rows *sql.Rows) (r Retention, err error) {
		err = rows.Scan(&r.NetworkID, &r.BufferID, &r.Days)
		return r, err
	}, `SELECT network, buffer, days FROM retention ORDER BY network, buffer`)
}

// SetRetention stores a rule, which [Store.Expire] applies.
func (s *Store) SetRetention(ctx context.Context, rule Retention) error {
	return s.change(ctx, func(t *txn) error { return t.setRetention(rule) })
}

func (t *txn) setRetention(rule Retention) error {
	_, err := t.Exec(`INSERT OR REPLACE INTO retention VALUES (?, ?, ?)`, rule.NetworkID, rule.BufferID, rule.Days)
	return err
}

// RemoveRetention removes the rule of a buffer, or for 0 that of the network.
func (s *Store) RemoveRetention(ctx context.Context, network, buffer int64) error {
	return s.change(ctx, func(t *txn) error {
		_, err := t.Exec(`DELETE FROM retention WHERE network = ? AND buffer = ?`, network, buffer)
		return err
	})
}

// Expire deletes the lines that are older than the rules allow, except bookmarked ones. It returns how
// many it has deleted from each buffer.
func (s *Store) Expire(ctx context.Context, now time.Time) (map[int64]int, error) {
	limited, err := sqlite.All(s.db.Reader, func(rows *sql.Rows) (r Retention, err error) {
		err = rows.Scan(&r.BufferID, &r.Days)
		return r, err
	}, `SELECT id, days FROM (SELECT id, (`+daysOfBuffer+`) AS days FROM buffers b) WHERE days > 0`)
	if err != nil {
		return nil, err
	}
	deleted, expired := map[int64]int{}, map[int]span{}
	for _, rule := range limited {
		old, ok := expired[rule.Days]
		if !ok {
			if old, err = spanOf(s.db.Reader, time.Time{}, now.AddDate(0, 0, -rule.Days)); err != nil {
				return deleted, err
			}
			expired[rule.Days] = old
		}
		// A rule that is taken back stops its deletion midway.
		count, err := s.deleteWhere(ctx, rule.BufferID, old, `AND NOT m.flags & ? AND (`+daysOfBuffer+`) = ?`, int64(Bookmarked), rule.Days)
		if count > 0 {
			deleted[rule.BufferID] = count
		}
		if err != nil {
			return deleted, err
		}
	}
	return deleted, s.shrink(ctx)
}

const daysOfBuffer = `SELECT days FROM retention r WHERE r.network = b.network AND r.buffer IN (0, b.id) ORDER BY r.buffer DESC LIMIT 1`

// Clear deletes all of a buffer's messages, and returns how many there were.
func (s *Store) Clear(ctx context.Context, id int64) (int, error) {
	buffer, err := s.BufferByID(id)
	if err != nil {
		return 0, err
	}
	count, err := s.deleteWhere(ctx, id, everything.before(buffer.LastID+1), "")
	if err != nil {
		return count, err
	}
	return count, s.shrink(ctx)
}
