package report

// first returns at most n leading elements of s.
func first[T any](s []T, n int) []T { return s[:min(len(s), n)] }

// An ordered is a set that remembers the order in which values first came.
type ordered[T comparable] struct {
	values []T
	index  map[T]int
}

// add returns the position of v, which it appends if it is new.
func (s *ordered[T]) add(v T) int {
	i, ok := s.index[v]
	if !ok {
		if s.index == nil {
			s.index = map[T]int{}
		}
		i, s.index[v] = len(s.values), len(s.values)
		s.values = append(s.values, v)
	}
	return i
}

func (s *ordered[T]) has(v T) bool {
	_, ok := s.index[v]
	return ok
}

// groupBy splits items by key, in the order in which the keys first come.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var keys ordered[K]
	var groups [][]T
	for _, item := range items {
		i := keys.add(key(item))
		if i == len(groups) {
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// thin returns at most n of items, evenly spaced from the first to the last.
func thin[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	kept := make([]T, n)
	for i := range kept {
		kept[i] = items[i*(len(items)-1)/(n-1)]
	}
	return kept
}
