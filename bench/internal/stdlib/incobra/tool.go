// Package incobra is the stdlib tool in cobra, with the habits of GitHub's gh: tables
// with tabs, --limit, and --json with the fields that the command's help names.
package incobra

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agcli-go/agcli/bench/internal/stdlib"
)

// Command returns the tool.
func Command() *cobra.Command {
	root := &cobra.Command{Use: "stdlib", Short: stdlib.Summary, SilenceUsage: true}
	root.CompletionOptions.DisableDefaultCmd = true // The other tool has none either.

	var area string
	packages := &cobra.Command{Use: "packages", Short: stdlib.PackagesSummary, Args: cobra.NoArgs}
	packages.Flags().StringVar(&area, "area", "", "Only packages whose path starts with this element")
	list(packages, []string{"path", "files", "lines"}, func([]string) ([]stdlib.Package, error) { return stdlib.Packages(area) })

	files := &cobra.Command{Use: "files <path>", Short: stdlib.FilesSummary, Args: cobra.ExactArgs(1)}
	list(files, fieldsOf[stdlib.File](), func(args []string) ([]stdlib.File, error) {
		_, files, err := stdlib.Find(args[0])
		return files, err
	})

	root.AddCommand(packages, view(), files)
	return root
}

func view() *cobra.Command {
	cmd := &cobra.Command{Use: "package <path>", Short: stdlib.PackageSummary, Args: cobra.ExactArgs(1)}
	chosen := addJSONFlag[stdlib.Package](cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		p, _, err := stdlib.Find(args[0])
		if err != nil {
			return err
		}
		if len(*chosen) > 0 {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(pick(p, *chosen))
		}
		fields := fieldsOf[stdlib.Package]()
		values := pick(p, fields)
		values["imports"] = strings.Join(p.Imports, ", ")
		for _, field := range fields {
			fmt.Fprintf(cmd.OutOrStdout(), "%s:\t%v\n", field, values[field])
		}
		return nil
	}
	return cmd
}

// list makes cmd print rows, as a table of the columns or as JSON.
func list[T any](cmd *cobra.Command, columns []string, fetch func(args []string) ([]T, error)) {
	limit := cmd.Flags().UintP("limit", "L", 30, "Maximum number of items to fetch")
	chosen := addJSONFlag[T](cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		rows, err := fetch(args)
		if err != nil {
			return err
		}
		rows = rows[:min(uint(len(rows)), *limit)]
		if len(*chosen) > 0 {
			objects := []map[string]any{}
			for _, row := range rows {
				objects = append(objects, pick(row, *chosen))
			}
			return json.NewEncoder(cmd.OutOrStdout()).Encode(objects)
		}
		fmt.Fprintln(cmd.OutOrStdout(), strings.ToUpper(strings.Join(columns, "\t")))
		for _, row := range rows {
			values := pick(row, columns)
			var cells []string
			for _, column := range columns {
				cells = append(cells, fmt.Sprint(values[column]))
			}
			fmt.Fprintln(cmd.OutOrStdout(), strings.Join(cells, "\t"))
		}
		return nil
	}
}

// addJSONFlag gives cmd the flag --json, and returns the fields that a call chooses.
func addJSONFlag[T any](cmd *cobra.Command) *[]string {
	fields := fieldsOf[T]()
	cmd.Long = cmd.Short + "\n\nJSON fields: " + strings.Join(fields, ", ")
	chosen := cmd.Flags().StringSlice("json", nil, "Output JSON with the specified `fields`")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		for _, field := range *chosen {
			if !slices.Contains(fields, field) {
				return fmt.Errorf("unknown JSON field %q; available fields: %s", field, strings.Join(fields, ", "))
			}
		}
		return nil
	}
	return chosen
}

func fieldsOf[T any]() (names []string) {
	for field := range reflect.TypeFor[T]().Fields() {
		names = append(names, field.Tag.Get("json"))
	}
	return names
}

func pick[T any](row T, fields []string) map[string]any {
	picked := map[string]any{}
	for i, name := range fieldsOf[T]() {
		if slices.Contains(fields, name) {
			picked[name] = reflect.ValueOf(row).Field(i).Interface()
		}
	}
	return picked
}
