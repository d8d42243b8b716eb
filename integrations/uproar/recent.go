package uproar

import "time"

// recent is a set of keys, each with a time if it needs one, that forgets the oldest.
type recent struct{ newer, older map[string]time.Time }

func (r *recent) get(key string) (at time.Time, ok bool) {
	if at, ok = r.newer[key]; !ok {
		at, ok = r.older[key]
	}
	return at, ok
}

func (r *recent) has(key string) bool {
	_, ok := r.get(key)
	return ok
}

func (r *recent) add(key string) { r.put(key, time.Time{}) }

func (r *recent) put(key string, at time.Time) {
	const generation = 16_384 // more rows than history's writer holds back
	if r.newer == nil || len(r.newer) == generation {
		r.newer, r.older = map[string]time.Time{}, r.newer
	}
	r.newer[key] = at
}
