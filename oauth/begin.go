package oauth

import (
	"context"
	"sync"
)

// Begin readies a long-lived Authorizer for another command, which has its own
// person, trace and allowance of sign-ins. The held token stays.
func (a *Authorizer) Begin(person Person, trace func(Step)) {
	_ = a.turn.Acquire(context.Background(), 1) // only a context's end can fail it
	defer a.turn.Release(1)
	a.config.Person, a.config.Trace = person, trace
	a.web = sync.OnceValue(func() *web { return a.newWeb(a.server) })
	a.authorizations, a.renewals, a.setback = 0, 0, setback{}
}
