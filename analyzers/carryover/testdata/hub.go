package shop

import (
	"bytes"
	"io"
	"net/http"
)

type Hub struct{ clients map[io.Writer]bool }

func NewHub(clients ...io.Writer) *Hub {
	h := &Hub{map[io.Writer]bool{}}
	for _, c := range clients {
		h.clients[c] = true
	}
	return h
}

func (h *Hub) Announce(text string) {
	var failed []io.Writer
	for c := range h.clients {
		if _, err := io.WriteString(c, text); err != nil {
			failed = append(failed, c)
		}
	}
	for _, c := range failed {
		delete(h.clients, c)
	}
}

func (h *Hub) Dismiss() {
	var all []io.Writer
	for c := range h.clients {
		all = append(all, c)
	}
	for _, c := range all {
		delete(h.clients, c)
	}
}

func Replaying(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		next.ServeHTTP(w, r)
		r.Body = io.NopCloser(bytes.NewReader(body))
	})
}
