package nxos

import (
	"crypto/rand"
	"maps"
	"net/http"
	"sync"
	"time"

	"goproxy/internal/lab/internal/cisco"
)

const (
	cookieName = "nxapi_auth"
	cookieIdle = 10 * time.Minute
)

// A login is what a cookie stands for. The password is not checked again, so the cookie outlives it.
type login struct {
	user     string
	lastUsed time.Time
}

type logins struct {
	mu       sync.Mutex
	byCookie map[string]login
}

// authenticate returns the user behind a request. A live cookie wins over a password, and a right password earns a cookie.
func (s *Switch) authenticate(w http.ResponseWriter, r *http.Request) (user string, ok bool) {
	now := cisco.Read(s.Switch, func(st *cisco.State) time.Time { return st.Now() })
	s.logins.mu.Lock()
	defer s.logins.mu.Unlock()
	maps.DeleteFunc(s.logins.byCookie, func(_ string, l login) bool { return now.Sub(l.lastUsed) > cookieIdle })
	if cookie, err := r.Cookie(cookieName); err == nil {
		if l, live := s.logins.byCookie[cookie.Value]; live {
			s.logins.byCookie[cookie.Value] = login{l.user, now}
			return l.user, true
		}
	}
	user, password, given := r.BasicAuth()
	if !given || !s.Admits(user, password) {
		return "", false
	}
	cookie := user + ":" + rand.Text() + "="
	s.logins.byCookie[cookie] = login{user, now}
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: cookie, Secure: true, HttpOnly: true})
	return user, true
}

// serveLogout answers with a refusal, as a switch does although the logout works.
func (s *Switch) serveLogout(w http.ResponseWriter, r *http.Request) {
	if cookie, err := r.Cookie(cookieName); err == nil {
		s.logins.mu.Lock()
		delete(s.logins.byCookie, cookie.Value)
		s.logins.mu.Unlock()
	}
	unauthorized(w)
}

// Cookies returns how many logins have not been logged out.
func (s *Switch) Cookies() int {
	s.logins.mu.Lock()
	defer s.logins.mu.Unlock()
	return len(s.logins.byCookie)
}

func unauthorized(w http.ResponseWriter) {
	http.Error(w, "401 Authorization Required", http.StatusUnauthorized)
}
