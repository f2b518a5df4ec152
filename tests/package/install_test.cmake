# Installs BUILD, moves the result, and uses it as a stranger would: the command, then the library.
cmake_minimum_required(VERSION 3.25)

function(expect pattern)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${SCRATCH} OUTPUT_VARIABLE output RESULT_VARIABLE status)
  if(NOT status EQUAL 0 OR NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "`${ARGN}` ended with ${status}; expected '${pattern}' in:\n${output}")
  endif()
endfunction()

file(REMOVE_RECURSE ${SCRATCH})
file(MAKE_DIRECTORY ${SCRATCH})
expect("bin/plan" ${CMAKE_COMMAND} --install ${BUILD} --prefix ${SCRATCH}/installed)
file(RENAME ${SCRATCH}/installed ${SCRATCH}/moved)

expect("Llama 3.1 70B" moved/bin/plan estimate --model llama70b --gpus 64 --tp 8 --pp 4)
if(STANDALONE)
  file(GLOB programs ${SCRATCH}/moved/bin/*)
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} PRE_EXCLUDE_REGEXES "^(lib(c|m|dl|rt|pthread|cublasLt)\\.so|ld-linux)"
       RESOLVED_DEPENDENCIES_VAR found UNRESOLVED_DEPENDENCIES_VAR lost)
  if(found OR lost)
    message(FATAL_ERROR "A copied program would need ${found} ${lost}")
  endif()
endif()
expect("\\.TH" ${CMAKE_COMMAND} -E cat moved/share/man/man1/plan.1)
expect("complete " ${CMAKE_COMMAND} -E cat moved/share/bash-completion/completions/plan)
expect("#compdef plan" ${CMAKE_COMMAND} -E cat moved/share/zsh/site-functions/_plan)

expect("Build files" ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR} -B consumer -G ${GENERATOR}
       -DCMAKE_PREFIX_PATH=${SCRATCH}/moved -DCMAKE_CXX_COMPILER=${COMPILER} "-DCMAKE_CXX_FLAGS=${FLAGS}")
expect("consumer" ${CMAKE_COMMAND} --build consumer)
expect("^Llama 3.1 70B: [0-9.]+ s a step" consumer/consumer)
expect("^tp [12]: [0-9.]+ s a step.*Recommended" consumer/example)
