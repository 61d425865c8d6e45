package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/perfvet/perfvet/internal/measure/results"
	"github.com/perfvet/perfvet/internal/text/human"
)

func (s *section) shapesTable() table {
	const shown = 15
	type sum struct {
		shape        results.Shape // without its counts
		calls, flops float64
	}
	var shapes ordered[results.Shape]
	var sums []sum
	var points int
	var total float64
	for _, p := range s.points {
		points += min(1, len(p.note().Shapes))
		for _, sh := range p.note().Shapes {
			key := results.Shape{Kind: sh.Kind, M: sh.M, N: sh.N, K: sh.K}
			i := shapes.add(key)
			if i == len(sums) {
				sums = append(sums, sum{shape: key})
			}
			sums[i].calls += float64(sh.Calls)
			sums[i].flops += float64(sh.FLOPs)
			total += float64(sh.FLOPs)
		}
	}
	slices.SortFunc(sums, func(a, b sum) int {
		x, y := a.shape, b.shape
		return cmp.Or(cmp.Compare(b.flops, a.flops), cmp.Compare(x.M, y.M), cmp.Compare(x.N, y.N), cmp.Compare(x.K, y.K), cmp.Compare(x.Kind, y.Kind))
	})

	t := table{Title: "Top shapes by FLOPs", Caption: "In one episode."}
	if points > 1 {
		t.Caption = fmt.Sprintf("Summed over one episode of each of %s.", human.Plural(points, "point"))
	}
	if len(sums) > shown {
		t.Caption += fmt.Sprintf(" All %s are in %s.", whole(len(sums)), allShapes)
	}
	t.head(append(words("kind"), numbers("M", "N", "K", "calls", "FLOPs", "share")...)...)
	for _, x := range first(sums, shown) {
		t.add(words(x.shape.Kind, fmt.Sprint(x.shape.M), fmt.Sprint(x.shape.N), fmt.Sprint(x.shape.K),
			amount(x.calls, "calls"), amount(x.flops, "FLOPs"), percent(x.flops, total))...)
	}
	return t
}
