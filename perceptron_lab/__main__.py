from perceptron_lab.cli import main

raise SystemExit(main())
