# A thin layer over CMake. `make help` lists the targets.
BUILD = build
PREFIX ?= /usr/local
JOBS = $(shell nproc)
CMAKE_FLAGS =
PACKAGES = auto
SLOW_CASES = array file
SLOW_ORDER = 47000

.PHONY: all demo test test-thorough test-gpu test-slow bench bundle deb wheel install lint format clean help
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

ifneq ($(wildcard ../shared/data),)
export SLUICE_TEST_DATA ?= $(abspath ../shared/data)
endif

# Runs a command among the packages that were unpacked, or that come from conda.
run = [ ! -f $(BUILD)/packages.env ] || . $(BUILD)/packages.env; unset MAKEFLAGS MAKELEVEL;
provide = CMAKE_FLAGS='$(CMAKE_FLAGS)' scripts/packages.sh $(PACKAGES) $(BUILD)
# $(call configure,FOLDER,TESTS,BENCH)
configure = $(run) cmake -S . -B $(1) -DSLUICE_TESTS=$(2) -DSLUICE_BENCH=$(3) $(CMAKE_FLAGS)
compile = $(run) cmake --build $(BUILD) --parallel $(JOBS)
ctest = ctest --output-on-failure --no-tests=error

all: ## build the command into build/bin and the libraries into build/lib
	@$(provide) build
	@$(call configure,$(BUILD),OFF,OFF)
	@$(compile)

demo: all ## fit a Gaussian process to generated data
	@echo; $(BUILD)/bin/gaussian_process

test: ## run the quick tests that need no GPU
	@$(provide) build test
	@$(call configure,$(BUILD),ON,OFF)
	@$(compile)
	@$(run) cd $(BUILD) && $(ctest) --parallel $(JOBS) --label-exclude '^(gpu|thorough)$$'

test-thorough: ## run the long tests, and those against big peers, that `make test` leaves out
	@$(provide) build test thorough
	@$(call configure,$(BUILD),ON,OFF)
	@$(compile)
	@$(run) cd $(BUILD) && $(ctest) --parallel $(JOBS) --label-regex '^thorough$$'

test-gpu: ## run the GPU tests on this machine's GPUs
	@$(provide) build test
	@$(call configure,$(BUILD),ON,OFF)
	@$(compile)
	@$(run) cd $(BUILD) && SLUICE_TEST_REQUIRE_GPU=1 $(ctest) --label-regex '^gpu$$'

test-slow: ## solve with more than 2^31 elements: needs 10 GB of memory and 15 GB of disk
	@$(provide) build test
	@$(call configure,$(BUILD),ON,OFF)
	@$(compile) --target test_huge
	@$(run) for name in $(SLOW_CASES); do \
	    timeout --foreground 4h $(BUILD)/tests/bin/test_huge $$name $(SLOW_ORDER) || exit; done

bench: ## time Sluice beside OpenBLAS, MKL, ScaLAPACK, StarPU, libgomp and cuSOLVER
	@$(provide) build bench
	@$(call configure,$(BUILD),OFF,ON)
	@$(compile)
	@scripts/peers.sh $(BUILD)
	@$(run) bench/run.sh $(BUILD)
	@$(run) ! command -v python3 >/dev/null || { echo 'The chart is $(BUILD)/bench/speed.svg'; \
	    python3 bench/chart.py <$(BUILD)/bench/table.txt >$(BUILD)/bench/speed.svg; }

bundle: ## pack the command, the GPU tests and the GPU benchmarks for an offline host
	@$(provide) build test bundle
	@$(call configure,$(BUILD),ON,ON)
	@$(compile) --target bundle

deb: all ## pack the libraries, the headers and the command as build/dist/sluice_*.deb
	@$(provide) deb
	@$(run) cd $(BUILD) && cpack

wheel: all ## pack them, the Python package and a BLAS as build/dist/sluice-*.whl
	@$(provide) wheel
	@$(run) scripts/wheel.sh $(BUILD) $(BUILD)/dist

install: all ## install under PREFIX (/usr/local), staged in DESTDIR if that is set
	@rm -f $(BUILD)/install_manifest.txt # an earlier `sudo make install` may own it
	@$(run) DESTDIR='$(DESTDIR)' cmake --install $(BUILD) --prefix '$(PREFIX)'
	@if [ -z '$(DESTDIR)' ] && [ -w /etc/ld.so.cache ]; then PATH=$$PATH:/sbin ldconfig; fi

lint: ## check all code with clang-format, clang-tidy, shellcheck, ruff and mypy
	@$(provide) build test bench lint
	@$(call configure,$(BUILD)/lint,ON,ON)
	@$(run) scripts/lint.sh check $(BUILD)/lint $(JOBS)

format: ## rewrite all C and Python code in the project's format
	@$(provide) lint
	@$(run) scripts/lint.sh format $(BUILD)/lint

clean: ## remove the build folder, with any packages unpacked in it
	@[ '$(BUILD)' = build ] || [ ! -e '$(BUILD)' ] || [ -d '$(BUILD)/CMakeFiles' ] || \
	    { echo '$(BUILD) is not a build folder, so it stays' >&2; exit 2; }
	rm -rf '$(BUILD)'

help: ## show this list
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 15
	@echo
	@echo 'Variables: PREFIX, DESTDIR, BUILD (build), JOBS (all cores), CMAKE_FLAGS, and'
	@echo 'PACKAGES (auto, apt, conda, unpack or list): how to get what is missing.'
	@echo 'docs/install.md has the details.'
