// Package page is the live page of a running job. It only reads.
//
// The files in static are the whole front end: ES modules with no build step, no dependency and nothing from another
// origin. They hold nothing of the job, so anybody may fetch them. Once a second they ask for page/state, which is
// behind the server's token, and which has the job's last snapshot, its recent rates, what needs attention and the history.
//
// The server samples the job whether or not anybody looks, so that a fresh tab has charts. Each span of history has the same
// number of points, so memory and the size of an answer do not grow with the job's age.
//
// The job's text is never markup. Only dom.js writes to the document, as text nodes and attributes, and the content
// security policy has the browser refuse inline code and every function that parses markup.
package page

import (
	"context"
	"embed"
	"encoding/json"
	"net/http"
	"path"
	"time"

	"github.com/windrowml/windrow/internal/httpserver"
	"github.com/windrowml/windrow/internal/observe"
)

//go:embed static
var static embed.FS

// contentTypes does not rely on the system's table, which on Windows may call a script plain text.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Mount adds the page to a server, and samples the job until ctx ends. The function that it returns waits for that.
func Mount(ctx context.Context, server *httpserver.Server, snapshot func() observe.Snapshot) (wait func()) {
	past := newHistory(snapshot())
	route(server, past)
	done := make(chan struct{})
	go func() {
		defer close(done)
		ticker := time.NewTicker(sampleEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				past.add(snapshot())
			}
		}
	}()
	return func() { <-done }
}

func route(server *httpserver.Server, past *history) {
	server.HandleOpen("GET /{$}", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { sendFile(w, "index.html") }))
	server.HandleOpen("GET /page/{file}", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { sendFile(w, r.PathValue("file")) }))
	server.Handle("GET /page/state", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		state, known := past.state(r.URL.Query().Get("span"))
		if !known {
			httpserver.Error(w, http.StatusBadRequest, "span is none of those that the page offers")
			return
		}
		setHeaders(w, "application/json")
		_ = json.NewEncoder(w).Encode(forScript(state)) // fails only if the client has gone
	}))
}

func sendFile(w http.ResponseWriter, name string) {
	content, err := static.ReadFile("static/" + name)
	if err != nil {
		httpserver.Error(w, http.StatusNotFound, "the page has no such file")
		return
	}
	setHeaders(w, contentTypes[path.Ext(name)])
	_, _ = w.Write(content)
}

func setHeaders(w http.ResponseWriter, contentType string) {
	for name, value := range map[string]string{
		"Content-Type":                 contentType,
		"Content-Security-Policy":      policy,
		"X-Content-Type-Options":       "nosniff",
		"Referrer-Policy":              "no-referrer",
		"Cross-Origin-Resource-Policy": "same-origin",
		"Cache-Control":                "no-store", // dead letters stay off the reader's disk, and an upgrade shows at once
	} {
		w.Header().Set(name, value)
	}
}
