package probe

// A wire carries a value between the audit and the probe, which are always of
// the same version. Each type describes itself once, for both directions.
type wire struct {
	data    []byte
	reading bool
	bad     bool // the data ended early
}

func (w *wire) ints(ps ...*int) {
	for _, p := range ps {
		if !w.reading {
			u := uint(*p)
			for ; u >= 0x80; u >>= 7 {
				w.data = append(w.data, byte(u)|0x80)
			}
			w.data = append(w.data, byte(u))
			continue
		}
		var u uint
		for shift, more := 0, true; more; shift += 7 {
			if len(w.data) == 0 {
				w.bad = true
				return
			}
			u |= uint(w.data[0]&0x7f) << shift
			more, w.data = w.data[0] >= 0x80, w.data[1:]
		}
		*p = int(u)
	}
}

func (w *wire) int(p *int) { w.ints(p) }

func (w *wire) bool(p *bool) {
	n := 0
	if *p {
		n = 1
	}
	w.ints(&n)
	*p = n == 1
}

// length carries the length of a string or list, each element of which takes
// at least a byte.
func (w *wire) length(n int) int {
	w.ints(&n)
	if w.reading && (n < 0 || n > len(w.data)) {
		w.bad = true
		return 0
	}
	return n
}

func (w *wire) string(p *string) {
	if n := w.length(len(*p)); w.reading {
		*p, w.data = string(w.data[:n]), w.data[n:]
	} else {
		w.data = append(w.data, *p...)
	}
}

func list[T any](w *wire, p *[]T, each func(*T)) {
	if n := w.length(len(*p)); w.reading && n > 0 {
		*p = make([]T, n)
	}
	for i := range *p {
		each(&(*p)[i])
	}
}

func (w *wire) plan(p *Plan) {
	w.string(&p.Target)
	w.ints(&p.Counters, &p.Effort, &p.MaxFirst)
	w.bool(&p.Leave)
	list(w, &p.Bases, func(b *Base) { w.string(&b.Key); w.ints(&b.ID) })
	list(w, &p.Loops, w.int)
	list(w, &p.Foreign, w.int)
}

func (w *wire) record(r *Record) {
	w.ints((*int)(&r.Outcome))
	list(w, &r.Subs, w.string)
	list(w, &r.Calls, w.call)
	list(w, &r.Errors, w.error)
}

func (w *wire) call(c *Call) {
	w.ints(&c.N, &c.FinalN, &c.Timed, &c.Untimed, &c.Bytes, &c.Resets)
	w.bool(&c.CutShort)
	w.bool(&c.Toggled)
	list(w, &c.Loops, w.loop)
	list(w, &c.Rest, w.count)
}

func (w *wire) loop(l *Loop) {
	w.frame(&l.At)
	w.ints(&l.Partial)
	list(w, &l.Windows, func(v *Window) {
		w.ints(&v.First, &v.Len, &v.Work, &v.Peak, &v.Bytes, &v.Time)
		list(w, &v.Counts, w.count)
	})
	list(w, &l.Samples, func(s *Sample) { w.ints(&s.Block); list(w, &s.Frames, w.frame) })
}

func (w *wire) error(e *Error) {
	w.ints(&e.Block)
	w.frame(&e.Caller)
	w.string(&e.Text)
	w.bool(&e.Miss)
}

func (w *wire) count(c *Count) { w.ints(&c.Block, &c.N) }

func (w *wire) frame(f *Frame) {
	w.string(&f.Func)
	w.string(&f.File)
	w.ints(&f.Line)
}

// Encode returns the contents of [PlanFile].
func (p *Plan) Encode() []byte {
	var w wire
	w.plan(p)
	return w.data
}

func (r *Record) encode() []byte {
	var w wire
	w.record(r)
	return w.data
}

// DecodeRecord reads the contents of [RecordFile], and reports whether they
// are whole.
func DecodeRecord(data []byte) (*Record, bool) {
	w, r := wire{data: data, reading: true}, new(Record)
	w.record(r)
	return r, !w.bad && len(w.data) == 0
}
