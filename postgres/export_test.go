package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"
)

// MigrateWith migrates as a later release would, which has one more migration.
func MigrateWith(ctx context.Context, pool *pgxpool.Pool, later string) error {
	return migrate(ctx, pool, append(slices.Clone(migrations), later))
}
