# nbs/_quarto.yml links here, so paths start from nbs/.
project:
  type: website

format:
  html:
    theme: default
    css: styles.css
    toc: true
    html-math-method: mathml
    highlight-style: github
    code-overflow: wrap
    anchor-sections: false
    format-links: false
    fontsize: 16px
    grid:
      sidebar-width: 300px
      body-width: 900px
      margin-width: 220px

metadata-files: [nbdev.yml]

website:
  search: true
  page-navigation: true
  sidebar:
    style: docked
    collapse-level: 1
    contents:
      - text: Overview
        href: index.ipynb
      - section: Tutorials
        contents:
          - tutorials/mosaicforecast.ipynb
          - tutorials/sasani.ipynb
          - tutorials/yang.ipynb
          - tutorials/recurrence.ipynb
          - tutorials/tissues.ipynb
          - tutorials/condor.ipynb
          - tutorials/tapestri.ipynb
          - tutorials/pdac.ipynb
          - tutorials/crc.ipynb
      - section: The early embryo
        href: embryo/index.ipynb
        contents:
          - embryo/formats.ipynb
          - section: The model
            contents:
              - core/branching.ipynb
              - embryo/drift.ipynb
              - embryo/coefficients.ipynb
              - embryo/law.ipynb
              - embryo/simulate.ipynb
          - section: Fitting a cohort
            contents:
              - embryo/variants.ipynb
              - embryo/sensitivity.ipynb
              - embryo/depths.ipynb
              - embryo/cohort.ipynb
              - embryo/reads.ipynb
              - embryo/observation.ipynb
              - embryo/likelihood.ipynb
              - embryo/gaussian.ipynb
              - embryo/histogram.ipynb
              - embryo/replicates.ipynb
              - embryo/adequacy.ipynb
              - embryo/fit.ipynb
              - embryo/result.ipynb
              - embryo/spectrum_plots.ipynb
              - embryo/robustness.ipynb
          - section: Rates and risks
            contents:
              - embryo/units.ipynb
              - embryo/early.ipynb
              - embryo/rates.ipynb
              - embryo/germline.ipynb
              - embryo/transmission.ipynb
              - embryo/recurrence.ipynb
              - embryo/risk.ipynb
              - embryo/design.ipynb
      - section: Tissue trees
        href: tissues/index.ipynb
        contents:
          - tissues/formats.ipynb
          - tissues/profiles.ipynb
          - tissues/distances.ipynb
          - tissues/trees.ipynb
          - tissues/clustering.ipynb
          - tissues/simulation.ipynb
          - tissues/mixture.ipynb
          - tissues/plots.ipynb
          - tissues/layouts.ipynb
          - tissues/read.ipynb
      - section: Tumour trees
        href: tumor/index.ipynb
        contents:
          - tumor/formats.ipynb
          - tumor/raw_formats.ipynb
          - section: ConDoR's model
            contents:
              - tumor/cells.ipynb
              - tumor/condor_files.ipynb
              - tumor/likelihood.ipynb
              - tumor/scores.ipynb
              - tumor/check.ipynb
              - tumor/milp.ipynb
              - tumor/infer.ipynb
              - tumor/simulate.ipynb
              - tumor/metrics.ipynb
          - section: Search and proof
            contents:
              - tumor/arrangements.ipynb
              - tumor/placement.ipynb
              - tumor/completion.ipynb
              - tumor/moves.ipynb
              - tumor/anytime.ipynb
              - tumor/search.ipynb
              - tumor/program.ipynb
              - tumor/formulation.ipynb
              - tumor/witnesses.ipynb
              - tumor/cell_cuts.ipynb
              - tumor/cluster_cuts.ipynb
              - tumor/rounding.ipynb
              - tumor/splitting.ipynb
              - tumor/proof.ipynb
              - tumor/exact.ipynb
          - section: Preparing raw data
            contents:
              - tumor/tapestri_files.ipynb
              - tumor/compass_files.ipynb
              - tumor/matrix_files.ipynb
              - tumor/readers.ipynb
              - tumor/user_tables.ipynb
              - tumor/variant_choice.ipynb
              - tumor/copy_number.ipynb
              - tumor/genotype_groups.ipynb
              - tumor/allele_clusters.ipynb
              - tumor/cluster_plots.ipynb
              - tumor/preparation.ipynb
              - tumor/example_run.ipynb
              - tumor/cohort.ipynb
          - section: The fitted read model
            contents:
              - tumor/read_model.ipynb
              - tumor/mixture.ipynb
              - tumor/clone_fit.ipynb
              - tumor/fitting.ipynb
              - tumor/losses.ipynb
              - tumor/ordering.ipynb
              - tumor/support.ipynb
              - tumor/simulate_tapestri.ipynb
          - section: Results
            contents:
              - tumor/clones.ipynb
              - tumor/phylogeny.ipynb
              - tumor/tree_text.ipynb
              - tumor/tree_plot.ipynb
              - tumor/fraction_plot.ipynb
              - tumor/outputs.ipynb
              - tumor/storage.ipynb
      - section: Validation
        contents:
          - validation/ye2018.ipynb
          - validation/embryo_recovery.ipynb
          - validation/embryo_calibration.ipynb
          - validation/embryo_design.ipynb
          - validation/families.ipynb
          - validation/tissue_depth.ipynb
          - validation/tissue_recovery.ipynb
          - validation/tumor_accuracy.ipynb
          - validation/tumor_compass.ipynb
          - validation/tumor_losses.ipynb
          - validation/tumor_read_model.ipynb
          - validation/tapestri_samples.ipynb
      - section: Benchmarks
        href: benchmarks.ipynb
        contents:
          - validation/speed_solver_milp.ipynb
          - validation/speed_solver.ipynb
          - validation/speed_fit.ipynb
          - validation/speed_drift.ipynb
          - validation/speed_tissues.ipynb
          - validation/speed_tapestri.ipynb
          - validation/speed_interface.ipynb
      - section: Commands
        href: core/cli.ipynb
        contents:
          - core/cli_demo.ipynb
          - core/cli_fit.ipynb
          - core/cli_risk.ipynb
          - core/cli_tissues.ipynb
          - core/cli_condor.ipynb
      - formats.ipynb
      - limits.ipynb
      - core/datasets.ipynb
      - citing.ipynb
      - section: Shared code
        contents:
          - core/errors.ipynb
          - core/files.ipynb
          - core/cells.ipynb
          - core/numbers.ipynb
          - core/layout.ipynb
          - core/tables.ipynb
          - core/matrices.ipynb
          - core/genome.ipynb
          - core/vcf.ipynb
          - core/exports.ipynb
          - core/output.ipynb
          - core/display.ipynb
          - core/style.ipynb
          - core/parallel.ipynb
          - core/compiled.ipynb
          - core/studies.ipynb
          - core/cli_report.ipynb
          - core/reference.ipynb
