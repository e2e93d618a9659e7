package http

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"goproxy/value"
)

func (q query) request(ctx context.Context) (*http.Request, error) {
	body, isForm, err := q.body()
	if err != nil {
		return nil, err
	}
	r, err := http.NewRequestWithContext(ctx, q.method(), q.Text("url"), strings.NewReader(body))
	if err != nil || r.URL.Host == "" || r.URL.Scheme != "http" && r.URL.Scheme != "https" {
		return nil, errors.New("the method is malformed, or the URL is not a valid http:// or https:// one")
	}
	if params := q.Get("params"); value.Truth(params) {
		encoded, err := q.form(params)
		if err != nil {
			return nil, err
		}
		r.URL.RawQuery = strings.TrimPrefix(r.URL.RawQuery+"&"+encoded, "&")
	}
	r.URL.RawQuery = strings.ReplaceAll(r.URL.RawQuery, " ", "%20")
	if q.likeRequests() && isForm || !q.likeRequests() && r.Method == http.MethodPost {
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return r, q.setHeaders(r)
}

func (q query) body() (body string, isForm bool, err error) {
	switch data := q.Get("data").(type) {
	case nil:
		return "", false, nil
	case string:
		return data, false, nil
	case value.Bytes:
		return string(data), false, nil
	case *value.Dict:
		body, err = q.form(data)
		return body, true, err
	}
	return "", false, errors.New("the argument 'data' must be a text or a dict")
}

// form encodes a dict, or a list of pairs, in its own order.
func (q query) form(fields any) (string, error) {
	pairs, ok := value.Items(fields)
	if d, isDict := fields.(*value.Dict); isDict {
		ok = true
		for name, v := range d.All() {
			pairs = append(pairs, value.Tuple{name, v})
		}
	}
	var encoded []string
	for _, item := range pairs {
		pair, _ := value.Items(item)
		if ok = len(pair) == 2; !ok {
			break
		}
		values, many := value.Items(pair[1])
		if !many || !q.likeRequests() {
			values = pair[1:]
		}
		for _, v := range values {
			if v != nil || !q.likeRequests() {
				encoded = append(encoded, url.QueryEscape(value.Str(pair[0]))+"="+url.QueryEscape(value.Str(v)))
			}
		}
	}
	if !ok {
		return "", errors.New("the argument 'params' must be a dict or a list of pairs")
	}
	return strings.Join(encoded, "&"), nil
}

func (q query) setHeaders(r *http.Request) error {
	headers, err := q.Dict("header_dict")
	if err != nil {
		return err
	}
	for name, v := range headers.All() {
		r.Header.Set(value.Str(name), value.Str(v))
	}
	lines, ok := value.Items(q.Get("header_list"))
	if !ok && q.Get("header_list") != nil {
		return errors.New("the argument 'header_list' must be a list")
	}
	for _, line := range lines {
		if name, v, found := strings.Cut(value.Str(line), ":"); found {
			r.Header.Set(strings.TrimSpace(name), strings.TrimSpace(v))
		}
	}
	r.Header.Set("User-Agent", q.Text("agent"))
	if host := r.Header.Get("Host"); host != "" {
		r.Host = host
	}
	if auth, _ := value.Items(q.Get("auth")); len(auth) == 2 && q.likeRequests() {
		r.SetBasicAuth(value.Str(auth[0]), value.Str(auth[1]))
	} else if q.Get("username") != nil {
		r.SetBasicAuth(q.Text("username"), q.Text("password"))
	}
	return nil
}
