package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"strings"
	"time"
)

// pollStep is the default pause between polls, and what slow_down adds to it.
const pollStep = 5 * time.Second

// maxPollOutages is how many polls may go unanswered. Each doubles the pause.
const maxPollOutages = 4

type deviceReply struct {
	DeviceCode  string      `json:"device_code"`
	UserCode    string      `json:"user_code"`
	URL         string      `json:"verification_uri"`
	CompleteURL string      `json:"verification_uri_complete"`
	ExpiresIn   json.Number `json:"expires_in"`
	Interval    json.Number `json:"interval"`
}

// byDevice makes the device authorization grant (RFC 8628).
func (f *flow) byDevice(ctx context.Context) error {
	if f.issuer.DeviceEndpoint == "" {
		return f.lacks("a device_authorization_endpoint", "", "Use --grant code. Over SSH, open its URL in any browser and paste the one that it ends on.")
	}
	if err := f.identify(ctx); err != nil {
		return err
	}
	at := f.caller(f.web)
	r, got, err := at.post(ctx, stepDevice, f.issuer.DeviceEndpoint, url.Values{
		"client_id": {f.Client.ID}, "scope": {strings.Join(f.Asked, " ")}, "resource": {f.Resource},
	})
	if err != nil {
		return err
	}
	var device deviceReply
	if err := f.web.decode(r, got, "a device code", &device); err != nil {
		return err
	}
	if device.DeviceCode == "" || device.UserCode == "" {
		return f.web.fail(r, Error{Expected: "a device_code and a user_code", Got: "a reply without them"})
	}
	f.web.secrets.Add(device.DeviceCode)
	visit := request{step: stepDevice, url: cmp.Or(device.CompleteURL, device.URL), side: SideAuthorizationServer}
	if err := f.web.vet(ctx, visit); err != nil {
		return err
	}
	f.web.pass(r, "got a device code")
	f.person.Device(visit.url, clip(device.UserCode))
	return f.poll(ctx, at, device)
}

func (f *flow) poll(ctx context.Context, at *caller, device deviceReply) error {
	life := min(cmp.Or(seconds(device.ExpiresIn), patience), time.Hour)
	expired := time.After(life)
	pause := cmp.Or(seconds(device.Interval), pollStep)
	form := url.Values{"grant_type": {grantType(GrantDevice)}, "device_code": {device.DeviceCode}, "resource": {f.Resource}}
	for outages := 0; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-expired:
			e := Error{Expected: "approval", Got: "none within " + life.String(), Code: "expired_token"}
			e.Side, e.Hint = blame(e.Code)
			return f.web.fail(request{step: stepDevice, url: device.URL}, e)
		case <-time.After(pause):
		}
		r, got, err := at.post(ctx, stepToken, f.TokenEndpoint, form)
		switch code := replyCode(got); {
		case err != nil:
		case code == "authorization_pending":
			continue
		case code == "slow_down":
			pause += pollStep
			continue
		default:
			var t tokenReply
			if t, err = f.web.readToken(r, got); err == nil {
				f.take(t)
				return nil
			}
		}
		if outages++; !passing(err) || outages > maxPollOutages {
			return err
		}
		pause *= 2
	}
}
