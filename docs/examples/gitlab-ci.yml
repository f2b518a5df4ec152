# Add to .gitlab-ci.yml. It checks the plans in plans/ and shows each as a test in the merge request.
# Set the CI/CD variable MESHPLAN to the URL of a wheel that `./dev wheel` built.
capacity-plans:
  image: python:3.12
  before_script:
    - pip install "${MESHPLAN:?}"
  script:
    - |
      plan check plans --junit plans.xml
  artifacts:
    when: always
    reports:
      junit: plans.xml
