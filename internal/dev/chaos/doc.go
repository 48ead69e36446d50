// Package chaos holds a trial of the package service on a real Postgres, under kills, a
// replica that is paused, and a crash of the database. It has only tests. At full size:
//
//	go test ./internal/dev/chaos -v -timeout 30m -runs 1000 -kills 100 -sleepers 100000
package chaos
