package eos

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"time"
)

const (
	cookieName          = "Session"
	defaultLoginMinutes = 1440
)

// A login is what a session cookie stands for. Its password is checked on every
// request, so the cookie does not outlive its user.
type login struct {
	Username string `json:"username"`
	Password string `json:"password"`
	expires  time.Time
}

func (s *Switch) serveLogin(w http.ResponseWriter, body []byte) {
	var l login
	if err := json.Unmarshal(body, &l); err != nil || !s.admits(l.Username, l.Password) {
		unauthorized(w)
		return
	}
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: s.addLogin(l), Path: "/", HttpOnly: true})
}

func (s *Switch) addLogin(l login) (cookie string) {
	s.lock()
	defer s.mu.Unlock()
	minutes := s.running.Top().Find(apiSection).Number("session timeout ", defaultLoginMinutes)
	now := s.options.Now()
	maps.DeleteFunc(s.logins, func(_ string, old login) bool { return !now.Before(old.expires) })
	cookie, l.expires = rand.Text(), now.Add(time.Duration(minutes)*time.Minute)
	s.logins[cookie] = l
	return cookie
}

func (s *Switch) serveLogout(r *http.Request) {
	if cookie, err := r.Cookie(cookieName); err == nil {
		s.lock()
		defer s.mu.Unlock()
		delete(s.logins, cookie.Value)
	}
}

// authenticate returns the user behind a request, by its Basic credentials or else its cookie.
func (s *Switch) authenticate(r *http.Request) (user string, ok bool) {
	if user, password, ok := r.BasicAuth(); ok {
		return user, s.admits(user, password)
	}
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return "", false
	}
	s.lock()
	l := s.logins[cookie.Value]
	s.mu.Unlock()
	return l.Username, s.options.Now().Before(l.expires) && s.admits(l.Username, l.Password)
}

func unauthorized(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", `Basic realm="COMMAND_API_AUTH"`)
	http.Error(w, "Unable to authenticate user: Bad username/password combination", http.StatusUnauthorized)
}
