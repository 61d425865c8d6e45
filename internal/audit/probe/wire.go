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
	w.ints(&p.Counters, &p.Namesakes, &p.Effort)
	w.string(&p.Only)
	w.bool(&p.Collect)
	list(w, &p.Bases, func(b *Base) { w.string(&b.Key); w.ints(&b.ID) })
	list(w, &p.Loops, w.int)
	list(w, &p.Foreign, w.int)
	list(w, &p.Done, w.string)
	list(w, &p.Repeated, w.int)
}

func (w *wire) record(r *Record) {
	w.string(&r.Name)
	w.ints((*int)(&r.Outcome))
	w.string(&r.Log)
	w.bool(&r.Reports)
	w.ints(&r.Claimed)
	w.tally(&r.Init)
	w.tally(&r.Before)
	list(w, &r.Calls, w.call)
	list(w, &r.Errors, w.error)
	list(w, &r.Frames, w.frame)
}

func (w *wire) call(c *Call) {
	w.ints(&c.N, &c.FinalN, &c.Resets)
	w.bool(&c.CutShort)
	list(w, &c.Loops, w.loop)
	w.tally(&c.Setup)
	w.tally(&c.Rest)
}

func (w *wire) loop(l *Loop) {
	w.ints(&l.Body, &l.Trips, &l.Resets, &l.Stops, &l.Partial)
	list(w, &l.Windows, func(v *Window) {
		w.ints(&v.First, &v.Len, &v.Peak, &v.Cost.Work, &v.Cost.Bytes, &v.Cost.Time)
		w.tally(&v.Tally)
	})
	list(w, &l.Later, w.sample)
	w.tally(&l.Paused)
}

func (w *wire) tally(t *Tally) {
	w.ints(&t.Work, &t.Allocs, &t.Bytes, &t.Time)
	list(w, &t.Counts, func(c *Count) { w.ints(&c.Block, &c.N) })
	list(w, &t.Samples, w.sample)
}

func (w *wire) sample(s *Sample) {
	w.ints(&s.Block, &s.Work, &s.Iteration)
	list(w, &s.Frames, w.int)
}

func (w *wire) error(e *Error) {
	w.ints(&e.Block)
	w.frame(&e.Caller)
	w.string(&e.Text)
	w.bool(&e.Miss)
	w.int(&e.Status)
}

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

// DecodeRecords reads the contents of [RecordFile]. It leaves out a last record
// that is not whole, as when the process was killed.
func DecodeRecords(data []byte) (records []*Record) {
	for w := (wire{data: data, reading: true}); len(w.data) > 0; {
		r := new(Record)
		if w.record(r); w.bad {
			break
		}
		records = append(records, r)
	}
	return records
}
