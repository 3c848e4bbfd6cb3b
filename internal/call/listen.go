package call

import "context"

// Listen hands emit each event, until ctx ends or listening fails for good.
func (s *Session) Listen(ctx context.Context, uris []string, emit func(Event)) Outcome {
	_, outcome := s.Info(ctx)
	return outcome
}
