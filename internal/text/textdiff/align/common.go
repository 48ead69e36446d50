package align

// maxEdits bounds the time and memory of a comparison. Past it, lines are paired only as moves.
const maxEdits = 1500

// A pair is an index into each of two lists.
type pair struct{ x, y int }

// commonSubsequence returns the pairs of a longest one, last first, by Myers's algorithm. It
// returns none if over maxEdits lines would be left out.
func commonSubsequence(a, b []string) []pair {
	// reach[d][i] is the furthest x on a path that has left out i lines of a, and d-i of b.
	var reach [][]int
	for d := 0; d <= maxEdits; d++ {
		row := make([]int, d+1)
		reach = append(reach, row)
		for i := range row {
			x, _ := stepTo(reach, d, i)
			y := x + d - 2*i
			for x < len(a) && y < len(b) && a[x] == b[y] {
				x++
				y++
			}
			row[i] = x
			if x >= len(a) && y >= len(b) {
				return walkBack(reach, i)
			}
		}
	}
	return nil
}

// stepTo returns the x at which the best path enters reach[d][i], and its place in the row before.
func stepTo(reach [][]int, d, i int) (x, from int) {
	switch {
	case d == 0:
		return 0, 0
	case i == 0 || i < d && reach[d-1][i-1] < reach[d-1][i]:
		return reach[d-1][i], i
	}
	return reach[d-1][i-1] + 1, i - 1
}

// walkBack returns the pairs on the path that ends at place i of the last row.
func walkBack(reach [][]int, i int) (pairs []pair) {
	for d := len(reach) - 1; d >= 0; d-- {
		start, from := stepTo(reach, d, i)
		for x := reach[d][i] - 1; x >= start; x-- {
			pairs = append(pairs, pair{x, x + d - 2*i})
		}
		i = from
	}
	return pairs
}
