package sse

// After has r continue a stream whose last event had the given id, and returns r.
func (r *Reader) After(id string) *Reader {
	r.LastID, r.id = id, id
	return r
}
