package report

import (
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"sync"
)

//go:embed page.html page.css
var assets embed.FS

// pageTemplate is parsed on first use, since go vet starts this program once a package.
var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(assets, "page.html", "page.css"))
})

func (p *page) writeHTML(w io.Writer) error { return pageTemplate().Execute(w, p) }

// Source returns the image as an attribute, so that the page needs no other file.
func (f *figure) Source() (template.HTMLAttr, error) {
	png, err := f.png()
	return template.HTMLAttr(`src="data:image/png;base64,` + base64.StdEncoding.EncodeToString(png) + `"`), err
}

// Gallery returns the figures to show at once, and those to show on request.
func (s *section) Gallery() (g struct{ Shown, Folded []*figure }) {
	g.Shown = s.Figures
	if i := slices.IndexFunc(s.Figures, func(f *figure) bool { return f.minor }); i > 0 && len(s.Figures)-i > 3 {
		g.Shown, g.Folded = s.Figures[:i], s.Figures[i:]
	}
	return g
}
