//! `cargo xtask enclave`

mod bench;
mod build;
mod checks;
mod inspect;
mod masked;
mod pools;
mod reproduce;
mod rig;
mod rooms;
mod toolchain;

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;

use crate::bench::Netlists;
use crate::shell;
use build::{Isa, Layout, Signing};
use rig::Programs;

#[derive(Subcommand)]
pub(crate) enum Task {
    /// Build and sign the image, and print its MRENCLAVE on the last line
    Build {
        #[command(flatten)]
        layout: Layout,
        #[command(flatten)]
        signing: Signing,
        /// Where to put the image [default: target/enclave]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
    /// Send encrypted jobs from fhe-client through the image, under the simulator
    Test(Setup),
    /// Time jobs in the simulated enclave beside the native server, and update docs/performance.md
    Bench {
        #[command(flatten)]
        setup: Setup,
        #[command(flatten)]
        netlists: Netlists,
    },
    /// Build the image again from a copy in another folder, and compare the two
    Reproduce(Layout),
    /// Run clippy on the server as the enclave compiles it
    Lint,
    /// List the crates that are linked into the image
    Dependencies,
}

#[derive(clap::Args, Default)]
pub(crate) struct Setup {
    /// The image's vector instructions [default: the best that this CPU has]
    #[arg(long)]
    isa: Option<Isa>,
    /// Take fhe-client, fhe-simulator and fhe-sign from there, instead of building them
    #[arg(long, value_name = "DIR")]
    programs: Option<PathBuf>,
}

impl Setup {
    /// The default image, signed with a throwaway key, apart from any that the operator has signed.
    fn prepare(self) -> Result<(Programs, build::Signed)> {
        let programs = match self.programs {
            Some(folder) => Programs::at(&folder)?,
            None => Programs::at(&shell::debug_programs()?)?,
        };
        let layout = Layout::new(self.isa.unwrap_or_else(Isa::best));
        let image = build::image(&shell::root(), &cache(), &layout, &cache().join("test"))?;
        let signed = build::sign(&programs, image, &layout, &Signing::default())?;
        Ok((programs, signed))
    }
}

fn cache() -> PathBuf {
    shell::target_dir().join("enclave")
}

impl Task {
    pub(crate) fn run(self) -> Result<()> {
        match self {
            Self::Build { layout, signing, out } => {
                signing.check()?;
                let programs = Programs::at(&shell::debug_build(&["--package", "glovebox-runner"])?)?;
                let image = build::image(&shell::root(), &cache(), &layout, &out.unwrap_or_else(cache))?;
                build::report(&build::sign(&programs, image, &layout, &signing)?, &layout, &signing)
            }
            Self::Test(setup) => {
                let (programs, image) = setup.prepare()?;
                checks::run(&rig::Rig::new(programs, image)?)
            }
            Self::Bench { setup, netlists } => {
                let (programs, image) = setup.prepare()?;
                bench::run(&rig::Rig::new(programs, image)?, &netlists.netlists)
            }
            Self::Reproduce(layout) => reproduce::run(&layout),
            Self::Lint => build::lint(&cache(), &Layout::new(Isa::best())),
            Self::Dependencies => {
                let crates = build::linked_crates()?;
                println!("{}\n{} crates", crates.join("\n"), crates.len());
                Ok(())
            }
        }
    }
}
