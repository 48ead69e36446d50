package provider_test

import (
	"context"
	"fmt"
	"log"

	"github.com/astralis-go/astralis/config"
	"github.com/astralis-go/astralis/provider"
)

// The output depends on the keys and servers of whoever runs it.
func ExampleNew() {
	project, err := config.Load(config.Options{})
	if err != nil {
		log.Fatal(err)
	}
	models := provider.New(project.Trusted, provider.Options{})

	info, err := models.Describe(context.Background(), "")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the default model is", info.Name)
}
