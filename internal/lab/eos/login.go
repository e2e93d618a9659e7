package eos

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"time"
)

const (
	cookieName          = "Session"
	defaultLoginMinutes = 1440

	badPassword = "Bad username/password combination"
	badCookie   = "Bad session Id"
)

// A login is what a session cookie stands for. The password is not checked again, so the cookie outlives it.
type login struct {
	user    string
	expires time.Time
}

func (s *Switch) serveLogin(w http.ResponseWriter, body []byte) {
	var given struct{ Username, Password string }
	if err := json.Unmarshal(body, &given); err != nil || !s.admits(given.Username, given.Password) {
		unauthorized(w, badPassword)
		return
	}
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: s.addLogin(given.Username), Path: "/", HttpOnly: true})
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{ "Login" : true }`)
}

func (s *Switch) addLogin(user string) (cookie string) {
	s.lock()
	defer s.mu.Unlock()
	minutes := s.running.Top().Find(apiSection).Number("session timeout ", defaultLoginMinutes)
	now := s.options.Now()
	maps.DeleteFunc(s.logins, func(_ string, old login) bool { return !now.Before(old.expires) })
	cookie = rand.Text()
	s.logins[cookie] = login{user: user, expires: now.Add(time.Duration(minutes) * time.Minute)}
	return cookie
}

func (s *Switch) serveLogout(w http.ResponseWriter, r *http.Request) {
	if cookie, err := r.Cookie(cookieName); err == nil {
		s.lock()
		delete(s.logins, cookie.Value)
		s.mu.Unlock()
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{ "Logout" : true }`)
}

// Cookies returns how many logins have not been logged out.
func (s *Switch) Cookies() int {
	s.lock()
	defer s.mu.Unlock()
	return len(s.logins)
}

// authenticate returns the user behind a request, by its Basic credentials or else its cookie. Or it answers with a refusal.
func (s *Switch) authenticate(w http.ResponseWriter, r *http.Request) (user string, ok bool) {
	user, password, isBasic := r.BasicAuth()
	cookie, err := r.Cookie(cookieName)
	if isBasic || err != nil {
		if ok = isBasic && s.admits(user, password); !ok {
			unauthorized(w, badPassword)
		}
		return user, ok
	}
	s.lock()
	l := s.logins[cookie.Value]
	s.mu.Unlock()
	if ok = s.options.Now().Before(l.expires); !ok {
		unauthorized(w, badCookie)
	}
	return l.user, ok
}

func unauthorized(w http.ResponseWriter, reason string) {
	w.Header().Set("WWW-Authenticate", `Basic realm="COMMAND_API_AUTH"`)
	http.Error(w, "Unable to authenticate user: "+reason, http.StatusUnauthorized)
}
