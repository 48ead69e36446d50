package changes

// In tests, every tree that is given a watcher uses it.
func init() { largeTree = -1 }
