// Package proof tests agcobra on the unchanged command trees of crane and helm. They take
// minutes to download and compile, so all its other files need a build tag:
//
//	go test -tags proof -timeout 30m ./contrib/cobra/proof
package proof
