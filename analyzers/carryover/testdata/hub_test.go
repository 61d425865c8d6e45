package shop

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func BenchmarkAnnounce(b *testing.B) {
	hub := NewHub(io.Discard)
	for b.Loop() {
		hub.Announce("open") // it drops only the clients that fail
	}
}

func BenchmarkDismiss(b *testing.B) {
	hub := NewHub(io.Discard)
	for b.Loop() {
		hub.Dismiss() // want `Hub.Dismiss uses up hub`
	}
}

func BenchmarkReplaying(b *testing.B) {
	handler := Replaying(http.NotFoundHandler())
	req := httptest.NewRequest("POST", "/", strings.NewReader(poem))
	for b.Loop() {
		handler.ServeHTTP(httptest.NewRecorder(), req) // a handler may put the body back, or never read it
	}
}
