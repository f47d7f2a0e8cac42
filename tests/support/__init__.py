"""What the tests share: cached drops and builds, toolchains, and the kernel runner."""
