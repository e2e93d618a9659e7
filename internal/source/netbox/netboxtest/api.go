package netboxtest

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"goproxy/value"
)

// maxRequestLine is gunicorn's default.
const maxRequestLine = 4094

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, strings.TrimPrefix(r.RequestURI, "/api/"))
	intercept := s.intercept
	s.mu.Unlock()
	if intercept != nil && intercept(w, r) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	status, body := s.answer(r)
	if body == nil {
		w.Header().Set("Location", r.URL.Path+"/?"+r.URL.RawQuery)
		http.Error(w, "<html></html>", status)
		return
	}
	text, err := value.FormatJSON(body, value.JSONStyle{Comma: ",", Colon: ":"})
	if err != nil {
		s.t.Error(err)
	}
	w.Header().Set("API-Version", s.options.Version)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, text) // the client may have gone
}

func (s *Server) isBefore(version string) bool { return s.options.Version < version }

// answer returns no body for a page of HTML.
func (s *Server) answer(r *http.Request) (status int, body *value.Dict) {
	path, isAPI := strings.CutPrefix(r.URL.Path, "/api/")
	endpoint, hasSlash := strings.CutSuffix(path, "/")
	if s.isBefore("4.1") {
		endpoint = strings.NewReplacer("extras/", "core/", "core/", "extras/").Replace(endpoint)
	}
	known := []string{Devices, Interfaces, Addresses, Prefixes, Sites, Locations, Changes, "virtualization/virtual-machines", "virtualization/interfaces"}
	switch refusal := s.authenticate(r.Header.Get("Authorization")); {
	case len("GET  HTTP/1.1")+len(r.RequestURI) > maxRequestLine:
		return http.StatusBadRequest, nil
	case !isAPI || path != "" && !slices.Contains(known, endpoint):
		return http.StatusNotFound, nil
	case path != "" && !hasSlash:
		return http.StatusMovedPermanently, nil
	case refusal != "":
		return http.StatusForbidden, value.NewDict("detail", refusal)
	case path == "":
		return http.StatusOK, value.NewDict("dcim", Origin+"/api/dcim/")
	case s.denied[endpoint]:
		return http.StatusForbidden, value.NewDict("detail", "You do not have permission to perform this action.")
	}
	rows, complaints := s.filter(endpoint, r.URL.Query())
	if complaints.Len() > 0 {
		return http.StatusBadRequest, complaints
	}
	return http.StatusOK, s.page(r.URL, endpoint, rows)
}

func (s *Server) authenticate(header string) (refusal string) {
	word, token, _ := strings.Cut(header, " ")
	switch {
	case word != "Token" && (word != "Bearer" || s.isBefore("4.5")):
		return "Authentication credentials were not provided."
	case token == TokenV1, token == Token && !s.isBefore("4.5"):
		return ""
	case strings.HasPrefix(token, "nbt_"):
		return "Invalid v2 token"
	}
	return "Invalid v1 token"
}

func (s *Server) page(u *url.URL, endpoint string, rows []object) *value.Dict {
	query := u.Query()
	limit, err := strconv.Atoi(query.Get("limit"))
	if err != nil {
		limit = 50
	}
	if limit == 0 || limit > s.options.MaxPageSize {
		limit = s.options.MaxPageSize
	}
	if query.Get("ordering") == "-id" {
		slices.SortFunc(rows, func(a, b object) int { return idAt(b.Dict) - idAt(a.Dict) })
	}
	offset, _ := strconv.Atoi(query.Get("offset"))
	link := func(exists bool, offset int) any {
		if !exists {
			return nil
		}
		query.Set("limit", strconv.Itoa(limit))
		if query.Set("offset", strconv.Itoa(offset)); offset <= 0 {
			query.Del("offset")
		}
		return Origin + u.Path + "?" + query.Encode()
	}
	shown := value.Map(rows[min(offset, len(rows)):min(offset+limit, len(rows))], func(o object) *value.Dict { return s.inVersion(endpoint, o.Dict) })
	return value.NewDict("count", len(rows), "next", link(offset+limit < len(rows), offset+limit), "previous", link(offset > 0, offset-limit),
		"results", value.ListOf(shown))
}

// inVersion gives an object the shape of the server's version, as far as goproxy reads it.
func (s *Server) inVersion(endpoint string, d *value.Dict) *value.Dict {
	if endpoint == Prefixes && s.isBefore("4.2") {
		d = d.Copy()
		d.Set("site", value.NewDict("id", s.siteOf(d)))
		for _, key := range []string{"scope", "scope_type", "scope_id"} {
			d.Delete(key)
		}
	}
	return d
}

func (s *Server) siteOf(prefix *value.Dict) int {
	id := idAt(prefix, "scope")
	if prefix.Get("scope_type") == "dcim.location" {
		return idAt(s.tables[Locations][s.index(Locations, id)].Dict, "site")
	}
	return id
}

// filter returns the objects that match. Like NetBox, it ignores a filter that it does not know, and an empty value.
func (s *Server) filter(endpoint string, query url.Values) (rows []object, complaints *value.Dict) {
	rows, complaints = slices.Clone(s.tables[endpoint]), &value.Dict{}
	if isHidden := s.hidden[endpoint]; isHidden != nil {
		rows = slices.DeleteFunc(rows, func(o object) bool { return isHidden(o.Dict) })
	}
	for name, values := range query {
		matches, complaint := s.matcher(endpoint, name, slices.DeleteFunc(values, func(v string) bool { return v == "" }))
		if complaint != "" {
			complaints.Set(name, value.NewList(complaint))
		} else if matches != nil {
			rows = slices.DeleteFunc(rows, func(o object) bool { return !matches(o) })
		}
	}
	return rows, complaints
}

func (s *Server) matcher(endpoint, name string, values []string) (matches func(object) bool, complaint string) {
	if len(values) == 0 {
		return nil, ""
	}
	last, texts, ids := values[len(values)-1], map[string]bool{}, map[int]bool{}
	for _, v := range values {
		id, _ := strconv.Atoi(v)
		texts[strings.ToLower(v)], ids[id] = true, true
	}
	textAt := func(keys ...string) func(object) bool {
		return func(o object) bool { return texts[strings.ToLower(value.Text(at(o.Dict, keys...)))] }
	}
	var choices []string
	switch of := strings.Replace(endpoint, "virtualization/interfaces", Interfaces, 1) + "?" + name; of {
	case endpoint + "?id":
		matches = func(o object) bool { return ids[idAt(o.Dict)] }
	case Devices + "?name", "virtualization/virtual-machines?name":
		matches = textAt("name")
	case Devices + "?cf_pod":
		matches = textAt("custom_fields", "pod")
	case Devices + "?site":
		matches, choices = textAt("site", "slug"), []string{"ams", "fra"}
	case Devices + "?role":
		matches, choices = textAt("role", "slug"), []string{"leaf"}
	case Devices + "?status":
		matches, choices = textAt("status", "value"), []string{"active", "planned", "offline"}
	case Devices + "?q":
		values = []string{last}
		matches = func(o object) bool {
			return strings.Contains(strings.ToLower(value.Text(o.Get("name"))), strings.ToLower(last))
		}
	case Devices + "?has_primary_ip":
		if wanted, ok := map[string]bool{"true": true, "True": true, "false": false, "False": false}[last]; ok {
			return func(o object) bool { return (o.Get("primary_ip") != nil) == wanted }, ""
		}
	case Interfaces + "?device_id":
		matches = func(o object) bool { return ids[o.device] }
	case Addresses + "?device_id":
		for _, d := range s.tables[Devices] {
			if ids[idAt(d.Dict, "virtual_chassis", "master")] {
				ids[idAt(d.Dict)] = true
			}
		}
		matches = func(o object) bool { return ids[o.device] }
	case Interfaces + "?virtual_machine_id", Addresses + "?virtual_machine_id":
		matches = func(o object) bool { return ids[o.machine] }
	case Prefixes + "?site_id":
		matches = func(o object) bool { return ids[s.siteOf(o.Dict)] }
	}
	for _, v := range values {
		switch {
		case matches == nil:
		case choices != nil && !slices.Contains(choices, v) && !strings.Contains(v, "\x00"):
			return nil, fmt.Sprintf("Select a valid choice. %s is not one of the available choices.", v)
		case strings.Contains(v, "\x00"):
			return nil, "Null characters are not allowed."
		}
	}
	return matches, ""
}
