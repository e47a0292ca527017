# Other programs that the tests read profiles and pages with: XProf and a browser.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - firefox=157
  # The package of Firefox does not ask for the libraries that it loads.
  - gtk3=3
  - alsa-lib
  - dbus
  - nss
  - geckodriver=0.37
  - selenium=4.51
  - pip
  - pip:
      - xprof==2.24.4
