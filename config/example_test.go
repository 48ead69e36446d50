package config_test

import (
	"fmt"
	"log"

	"github.com/astralis-go/astralis/config"
)

func ExampleLoad() {
	project, err := config.Load(config.Options{Dir: "testdata/project", UserDir: "testdata/user"})
	if err != nil {
		log.Fatal(err)
	}
	for _, grant := range project.Grants {
		fmt.Println(grant)
	}
	fmt.Println("providers until trusted:", len(project.Untrusted.Providers))
	// Output:
	// providers.lab sends prompts, $LAB_API_KEY to "https://llm.example.com/v1"
	// providers until trusted: 0
}
