// Command windrow-benthos is Benthos with its core components and Windrow's processors. To have other components, copy
// this file and import them too.
package main

import (
	"context"
	"log"

	_ "github.com/redpanda-data/benthos/v4/public/components/io"
	_ "github.com/redpanda-data/benthos/v4/public/components/pure"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/windrowml/windrow/plugins/benthos"
)

func main() {
	if err := benthos.Register(service.GlobalEnvironment()); err != nil {
		log.Fatal(err)
	}
	service.RunCLI(context.Background(), service.CLIOptSetBinaryName("windrow-benthos"))
}
