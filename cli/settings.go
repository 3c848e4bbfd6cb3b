package cli

import "mcpdig/internal/history"

// historyPolicy says whether calls are recorded, and how many are kept.
func (a *app) historyPolicy() (on bool, limits history.Limits, err error) {
	return true, history.DefaultLimits, nil
}
