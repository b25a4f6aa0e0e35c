"""For launchers that need a script: `accelerate launch runway_synth.py build ...`."""

if __name__ == "__main__":
    from runway_synth.cli import main

    main()
