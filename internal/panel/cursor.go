package panel

// A cursor is a place in a list, and the part of the list that is in view.
type cursor struct{ index, top, height int }

// move handles the keys that go up and down, and reports whether this was one.
func (c *cursor) move(key string, count int) bool {
	by, ok := distance(key, c.height, count)
	c.index = max(min(c.index+by, count-1), 0)
	return ok
}

// window returns the range of rows to show so that the one at index is among them.
func (c *cursor) window(count, height int) (from, to int) {
	c.index, c.height = max(min(c.index, count-1), 0), height
	c.top = max(min(c.top, c.index, count-height), c.index-height+1, 0)
	return c.top, min(c.top+height, count)
}

func distance(key string, page, all int) (by int, ok bool) {
	switch key {
	case "up", "k", "ctrl+p":
		return -1, true
	case "down", "j", "ctrl+n":
		return 1, true
	case "pgup":
		return -max(page-1, 1), true
	case "pgdown", "space":
		return max(page-1, 1), true
	case "home", "g":
		return -all, true
	case "end", "G":
		return all, true
	}
	return 0, false
}
