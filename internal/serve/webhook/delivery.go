package webhook

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"

	"goproxy/value"
)

// IsPing reports whether a delivery is the one with which GitHub tries a new hook.
func IsPing(header http.Header) bool { return header.Get("X-GitHub-Event") == "ping" }

// isPush reports whether a payload tells of new commits, so that its job must not run on the older ones.
func isPush(payload any) bool {
	body, _ := payload.(*value.Dict)
	// These are GitHub's, Gitea's and GitLab's pushes and merges, and then Bitbucket's and Azure's.
	return body.Has("ref") && body.Has("after") || body.Has("pull_request") || body.Get("object_kind") == "merge_request" ||
		body.Has("push") || body.Get("eventKey") == "repo:refs_changed" || body.Get("eventType") == "git.push"
}

// JSON returns the JSON in a delivery's body. By default GitHub sends that as the field "payload" of a form.
// Content-Type is no guide, since curl gives plain JSON the type of a form.
func JSON(body []byte) ([]byte, error) {
	if !bytes.HasPrefix(body, []byte("payload=")) {
		return body, nil
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, fmt.Errorf("the body cannot be read as a form: %w", err)
	}
	return []byte(form.Get("payload")), nil
}
