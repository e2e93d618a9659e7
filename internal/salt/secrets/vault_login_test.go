package secrets

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

// inMemory is a Vault without a socket, so that a test's clock may run ahead.
type inMemory http.HandlerFunc

func (handle inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	handle(reply, r)
	return reply.Result(), nil
}

func vaultInMemory(handle inMemory) *vault {
	return &vault{vaultSettings: vaultSettings{url: "http://127.0.0.1", token: "hush"}, vaultLogin: must(newVaultLogin()), client: &http.Client{Transport: handle}}
}

func TestVaultIsAskedAgain(t *testing.T) {
	for _, c := range []struct {
		method, retryAfter         string
		status, failures, requests int
		least                      time.Duration
	}{
		{"GET", "", 412, 1, 2, firstVaultPause},
		{"GET", "7", 429, 2, 3, 14 * time.Second},
		{"GET", "Sat, 01 Jan 2000 00:00:09 GMT", 503, 1, 2, 9 * time.Second},
		{"GET", "soon", 502, 9, 1 + vaultRetries, 3 * time.Second},
		{"GET", "20", 429, 9, 2, 20 * time.Second},
		{"GET", "99999999999999999999", 429, 1, 1, 0},
		{"GET", "", 403, 1, 1, 0},
		{"GET", "", 501, 1, 1, 0},
		{"POST", "", 429, 1, 2, firstVaultPause},
		{"POST", "", 500, 1, 1, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			began, requests := time.Now(), 0
			_, err := vaultInMemory(func(w http.ResponseWriter, _ *http.Request) {
				if requests++; requests <= c.failures {
					w.Header().Set("Retry-After", c.retryAfter)
					w.WriteHeader(c.status)
				}
				fmt.Fprint(w, "{}")
			}).send(t.Context(), c.method, "a", "hush", "")
			if waited := time.Since(began); requests != c.requests || hasStatus(err, c.status) != (requests <= c.failures) || waited < c.least || waited > c.least+time.Second {
				t.Errorf("%+v: %d requests in %v, and %v", c, requests, waited, err)
			}
		})
	}
}

func TestVaultTokenIsRenewedInTime(t *testing.T) {
	const period = time.Minute
	for name, c := range map[string]struct {
		token    string
		down     time.Duration // until then renewals fail
		renewals int
	}{
		"periodic":      {`"renewable": true, "ttl": 60`, 0, 29},
		"nearly over":   {`"renewable": true, "ttl": 2`, 0, 30},
		"Vault is down": {`"renewable": true, "ttl": 60`, 50 * time.Second, 28},
		"not renewable": {`"renewable": false, "ttl": 60`, 0, 0},
		"few uses":      {`"renewable": true, "ttl": 60, "num_uses": 9`, 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			began, last, renewals := time.Now(), time.Now(), 0
			v := vaultInMemory(func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.URL.Path == "/v1/auth/token/lookup-self":
					fmt.Fprintf(w, `{"data": {"creation_ttl": 60, %s}}`, c.token)
				case r.URL.Path != "/v1/auth/token/renew-self" || time.Since(last) >= period:
					w.WriteHeader(http.StatusForbidden)
				case time.Since(began) < c.down:
					w.WriteHeader(http.StatusInternalServerError)
				default:
					last, renewals = time.Now(), renewals+1
					fmt.Fprint(w, `{"auth": {"lease_duration": 60}}`)
				}
			})
			for range 600 {
				v.keepAlive(t.Context())
				time.Sleep(time.Second)
			}
			if renewals != c.renewals {
				t.Errorf("%s: %d renewals in ten periods, want %d", name, renewals, c.renewals)
			}
		})
	}
}
