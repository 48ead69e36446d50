package postgres

import (
	"context"
	_ "embed" // for the schema
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
)

//go:embed schema_1.sql
var schema1 string

// migrations[n] takes the tables from version n to the next. One that has been released
// is never changed. Replicas of the release before go on running while it is applied.
var migrations = []string{schema1}

// beginMigration makes replicas take turns, and fails for all but the first to reach a
// version. The key of the lock is "astralis" in ASCII.
const beginMigration = `
	SELECT pg_advisory_xact_lock(x'61737472616c6973'::bigint);
	CREATE TABLE IF NOT EXISTS astralis_schema (version integer PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now());
	INSERT INTO astralis_schema VALUES (%d);
`

// migrate brings the tables up to date. If they are, it only reads.
func migrate(ctx context.Context, pool *pgxpool.Pool, migrations []string) error {
	version, err := versionOf(ctx, pool)
	for err == nil && version < len(migrations) {
		version, err = advance(ctx, pool, version, migrations[version])
	}
	if err == nil && version > len(migrations) {
		return fmt.Errorf("the tables have version %d, and this astralis knows up to %d: update astralis", version, len(migrations))
	}
	return err
}

// advance applies one migration, unless another replica does, and returns the version then.
func advance(ctx context.Context, pool *pgxpool.Pool, from int, migration string) (int, error) {
	// Statements that are sent as one text are one transaction.
	_, err := pool.Exec(ctx, fmt.Sprintf(beginMigration, from+1)+migration)
	if err == nil {
		return from + 1, nil
	}
	switch codeOf(err) {
	case uniqueViolation:
		version, _ := versionOf(ctx, pool) // the first error says more
		if version > from {
			return version, nil
		}
	case noPrivilege, invalidSchemaName:
		return from, fmt.Errorf("the tables can't be set up: %w; add search_path=SCHEMA to the URL, for a schema that exists and that this user owns", err)
	}
	return from, fmt.Errorf("the tables can't be brought to version %d: %w", from+1, err)
}

func versionOf(ctx context.Context, pool *pgxpool.Pool) (version int, _ error) {
	err := pool.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM astralis_schema`).Scan(&version)
	if codeOf(err) == undefinedTable {
		return 0, nil
	}
	return version, err
}
